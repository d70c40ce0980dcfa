package origins

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"slices"
	"sort"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// A kind says what a set means.
type kind string

const (
	// untrusted holds the marks of content that outsiders wrote.
	untrusted kind = "untrusted"
	// cleared holds values that a trusted tool vouched for, or a person approved.
	cleared kind = "cleared"
	// lost holds nothing. It says that something was read and is not remembered.
	lost kind = "lost"
)

// A set is stored as a line of JSON and then its hashes, in ascending order.
// The entry's N is its [set.weight].
type set struct {
	header
	hashes []byte

	// entry is what it was read from. Its key is empty for a new set.
	entry store.Entry
}

type header struct {
	Kind kind `json:"kind"`
	// Secret is the id of the [hasher] that made the hashes.
	Secret string `json:"secret,omitempty"`
	// Source names the tool or resource of an untrusted set.
	Source string `json:"source,omitempty"`
	// Action, if set, is the only one for which the values are cleared.
	Action string `json:"action,omitempty"`
	// Observed marks a set that must not change the course of a call.
	Observed bool `json:"observed,omitempty"`

	At     kv.Instant    `json:"at,omitempty"`
	Window time.Duration `json:"window,omitempty"`
	// Until is when the set is of no more use.
	Until kv.Instant `json:"until"`
}

const hashSize = 8

func newSet(h header, hashes []uint64) *set {
	h.Until = h.At.Add(h.Window)
	if h.Kind == cleared {
		// It clears what is read within its window, for as long as that is untrusted.
		h.Until = h.Until.Add(h.Window)
	}
	slices.Sort(hashes)
	s := &set{header: h, hashes: make([]byte, 0, hashSize*len(hashes))}
	for _, sum := range slices.Compact(hashes) {
		s.hashes = binary.BigEndian.AppendUint64(s.hashes, sum)
	}
	return s
}

func lostSet(until kv.Instant, observed bool) *set {
	return &set{header: header{Kind: lost, Until: until, Observed: observed}}
}

// decodeSet takes an entry that is damaged, or of a newer release, for a loss.
func decodeSet(e store.Entry, prefix string) *set {
	s := &set{entry: e}
	line, hashes, _ := bytes.Cut(e.Value, []byte{'\n'})
	err := json.Unmarshal(line, &s.header)
	s.hashes = hashes
	if err != nil || len(hashes)%hashSize != 0 || s.weight() != e.N || !slices.Contains([]kind{untrusted, cleared, lost}, s.Kind) {
		s = lostSet(kv.InstantIn(e.Key[len(prefix):]), false)
		s.entry = e
	}
	return s
}

// put returns the operation that stores s among the sets that have a prefix.
func (s *set) put(prefix string) store.Op {
	key := s.entry.Key
	if key == "" {
		key = prefix + s.Until.Key() + rand.Text()
	}
	line, _ := json.Marshal(s.header) // It has only strings and numbers.
	return store.Put(key, s.weight(), slices.Concat(line, []byte{'\n'}, s.hashes)).If(s.entry.N)
}

func (s *set) size() int { return len(s.hashes) / hashSize }

// weight is what s counts against its caller's bound.
func (s *set) weight() int64 { return int64(s.size()) + entryWeight }

func (s *set) hash(i int) uint64 { return binary.BigEndian.Uint64(s.hashes[i*hashSize:]) }

func (s *set) has(sum uint64) bool {
	i := sort.Search(s.size(), func(i int) bool { return s.hash(i) >= sum })
	return i < s.size() && s.hash(i) == sum
}

// A pile holds sets of one kind and one secret, for looking keys up.
type pile struct {
	sets   []*set
	hashes int
	// searches counts the sets searched. Once that has cost as much as an index
	// would, one is made, so that a call with very many values stays linear.
	searches int
	index    map[uint64]*set
}

func (p *pile) add(s *set) {
	p.sets = append(p.sets, s)
	p.hashes += s.size()
}

// find returns the first set that has key, or nil.
func (p *pile) find(h *hasher, key string) *set {
	if len(p.sets) == 0 {
		return nil
	}
	sum := h.sum(key)
	if p.index == nil && p.searches > p.hashes {
		p.index = make(map[uint64]*set, p.hashes)
		for _, s := range slices.Backward(p.sets) {
			for i := range s.size() {
				p.index[s.hash(i)] = s
			}
		}
	}
	if p.index != nil {
		return p.index[sum]
	}
	p.searches += len(p.sets)
	for _, s := range p.sets {
		if s.has(sum) {
			return s
		}
	}
	return nil
}
