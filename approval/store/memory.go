package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tidwall/btree"
)

// MemoryOptions configure [NewMemory].
type MemoryOptions struct {
	// MaxBytes bounds the store's size. The default is 128 MiB.
	MaxBytes int64
}

// Memory is a [Store] that lasts as long as its process. It refuses a write
// that would grow it past its bound.
type Memory struct {
	mu      sync.RWMutex
	entries btree.Map[string, cell]
	used    int64
	max     int64
}

type cell struct {
	n     int64
	value []byte
}

// entryOverhead estimates what the tree spends on an entry beside its bytes.
const entryOverhead = 96

func (c cell) size(key string) int64 {
	if c.n == 0 {
		return 0
	}
	return int64(len(key) + len(c.value) + entryOverhead)
}

// NewMemory returns an empty store. opts may be nil.
func NewMemory(opts *MemoryOptions) *Memory {
	m := &Memory{max: 128 << 20}
	if opts != nil && opts.MaxBytes > 0 {
		m.max = opts.MaxBytes
	}
	return m
}

// Usage returns the store's size and its bound, in bytes. When a store with
// this method is three quarters full, the engine drops its oldest finished
// requests and audit events early.
func (m *Memory) Usage() (used, bound int64) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.used, m.max
}

// Now implements [Store] with the process's clock.
func (m *Memory) Now(context.Context) (time.Time, error) { return time.Now(), nil }

// Get implements [Store].
func (m *Memory) Get(ctx context.Context, keys ...string) ([]Entry, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	out := make([]Entry, len(keys))
	m.mu.RLock()
	defer m.mu.RUnlock()
	for i, key := range keys {
		c, _ := m.entries.Get(key)
		out[i] = Entry{Key: key, N: c.n, Value: c.value}
	}
	return out, nil
}

// Scan implements [Store].
func (m *Memory) Scan(ctx context.Context, r Range) ([]Entry, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if r.Limit <= 0 {
		return nil, errors.New("store: a scan needs a positive limit")
	}
	var out []Entry
	visit := func(key string, c cell) bool {
		if key < r.From || key >= r.To {
			return r.Reverse && key == r.To
		}
		out = append(out, Entry{Key: key, N: c.n, Value: c.value})
		return len(out) < r.Limit
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	if r.Reverse {
		m.entries.Descend(r.To, visit)
	} else {
		m.entries.Ascend(r.From, visit)
	}
	return out, nil
}

// Write implements [Store].
func (m *Memory) Write(ctx context.Context, ops ...Op) error {
	if err := errors.Join(ctx.Err(), Validate(ops)); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	// Writes seldom fail, so each key is found once, and restored if one does.
	before := m.used
	undo := make([]cell, 0, 16)
	var err error
	for _, o := range ops {
		old := m.apply(o)
		undo = append(undo, old)
		if _, ok := o.Next(old.n); !ok {
			err = &ConflictError{Key: o.Key}
			break
		}
	}
	if err == nil && m.used > m.max && m.used > before {
		err = fmt.Errorf("store: the memory store is full (MaxBytes is %d)", m.max)
	}
	if err != nil {
		for i, old := range undo {
			m.set(ops[i].Key, old)
		}
	}
	return err
}

// apply carries out an operation, whatever its condition, and returns what the key held.
func (m *Memory) apply(o Op) cell {
	switch o.Kind {
	case KindPut:
		return m.set(o.Key, cell{o.N, o.Value})
	case KindDelete:
		return m.set(o.Key, cell{})
	}
	c, _ := m.entries.Get(o.Key)
	if o.Kind == KindCheck {
		return c
	}
	c.n += o.N
	if len(o.Value) > 0 {
		c.value = o.Value
	}
	return m.set(o.Key, c)
}

func (m *Memory) set(key string, c cell) (old cell) {
	if c.n == 0 {
		old, _ = m.entries.Delete(key)
	} else {
		old, _ = m.entries.Set(key, c)
	}
	m.used += c.size(key) - old.size(key)
	return old
}
