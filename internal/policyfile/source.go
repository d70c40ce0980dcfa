package policyfile

// A Source is a policy file that may change. Its method is unexported, so that
// users cannot implement it: a type becomes one by embedding a [Handle].
type Source interface {
	handle() Handle
}

// A Handle makes a [Source] of the type that embeds it.
type Handle struct {
	current func() *File
	poll    func() error
}

// NewHandle returns a handle for which [Current] and [Poll] call the given functions.
func NewHandle(current func() *File, poll func() error) Handle {
	return Handle{current: current, poll: poll}
}

// Fixed returns a source that always holds f.
func Fixed(f *File) Source {
	return NewHandle(func() *File { return f }, func() error { return nil })
}

func (h Handle) handle() Handle { return h }

// Current returns the last good version of the file, or nil if s is nil. It
// reads no disk.
func Current(s Source) *File {
	if s == nil {
		return nil
	}
	return s.handle().current()
}

// Poll looks for a new version of the file. For as long as the one on disk is
// refused, it returns the reason. Each gate calls it about once a second.
func Poll(s Source) error { return s.handle().poll() }
