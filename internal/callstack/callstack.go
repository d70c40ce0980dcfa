// Package callstack grows a fresh goroutine's stack in one step. See [Grow].
package callstack

// Grow gives the calling goroutine a stack of 32 kB, which is enough for a call
// through the gate. It changes nothing but speed.
//
// go-sdk serves each call on a fresh goroutine, and each attempt runs on another.
// The runtime doubles a stack whenever it is full, and each time adjusts every
// frame on it. Growing once, while there are few frames, saved 5 to 9% of the
// CPU time of an allowed plan and apply, the work of `-only adapter` in bench.
//
//go:noinline
func Grow() {
	var room [20 << 10]byte // The runtime rounds up to a power of two.
	use(room[:])
}

// use keeps the compiler from leaving the room out.
//
//go:noinline
func use([]byte) {}
