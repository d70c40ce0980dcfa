// Package origins remembers, for each caller, the identifiers that it has read,
// as keyed hashes in the store. [Book.Record] takes a result, and [Book.Trace]
// looks a call's arguments up.
//
// A result becomes one entry, a [set], however many identifiers it has. So
// recording takes one small write, and tracing reads all of one caller's sets,
// which is why their size is bounded.
package origins

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"sync"

	"github.com/dchest/siphash"

	"github.com/planapply/planapply/approval/internal/kv"
)

// A Book holds one server's origins. It is safe for concurrent use.
type Book struct {
	space *kv.Space
	// secrets key the hashes. The first makes new sets, and all of them read.
	secrets [][]byte

	mu sync.Mutex
	// unwritten holds the losses that the store has yet to learn of.
	unwritten map[loss]kv.Instant
}

// A loss says that a caller has read something that no set remembers.
type loss struct {
	caller   string
	observed bool
}

// New returns a book whose hashes are keyed by secrets, of which there must be
// at least one. Its methods name a caller by its [kv.CallerScope].
func New(space *kv.Space, secrets [][]byte) *Book {
	return &Book{space: space, secrets: secrets, unwritten: map[loss]kv.Instant{}}
}

// rememberLoss keeps in this process what could not be written.
func (b *Book) rememberLoss(l loss, until kv.Instant) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unwritten[l] = max(b.unwritten[l], until)
}

func (b *Book) hasUnwrittenLoss(l loss, now kv.Instant) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.unwritten[l] > now
}

// WriteLosses tells the store, and so other replicas, of the results that this
// process failed to record.
func (b *Book) WriteLosses(ctx context.Context) error {
	b.mu.Lock()
	now := b.space.Now()
	maps.DeleteFunc(b.unwritten, func(_ loss, until kv.Instant) bool { return until <= now })
	unwritten := maps.Clone(b.unwritten)
	b.mu.Unlock()

	for l, until := range unwritten {
		if err := b.writeLoss(ctx, l, until); err != nil {
			return err
		}
	}
	return nil
}

func (b *Book) writeLoss(ctx context.Context, l loss, until kv.Instant) error {
	if err := b.add(ctx, l.caller, []*set{lostSet(until, l.observed)}); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.unwritten[l] == until {
		delete(b.unwritten, l)
	}
	return nil
}

// A hasher hashes the keys of identifiers for one caller, so that two callers'
// sets cannot be compared.
type hasher struct {
	// id names the secret, and reveals nothing of it.
	id     string
	key    [2]uint64
	buffer []byte
}

func newHasher(secret []byte, caller string) *hasher {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(caller))
	key := mac.Sum(nil)
	return &hasher{
		id:  kv.Fingerprint(string(secret))[:8],
		key: [2]uint64{binary.BigEndian.Uint64(key), binary.BigEndian.Uint64(key[8:])},
	}
}

// sum is SipHash, a keyed function for short inputs that is far quicker than
// HMAC. Its 64 bits are enough, since nobody without the secret can search for a
// collision.
func (h *hasher) sum(key string) uint64 {
	h.buffer = append(h.buffer[:0], key...)
	return siphash.Hash(h.key[0], h.key[1], h.buffer)
}
