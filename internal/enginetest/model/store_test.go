package model

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/planapply/planapply/approval/store"
)

// A fault is one way for a write to return an error.
type fault string

const (
	refused   fault = "refused"       // Nothing lands.
	ackLost   fault = "ack lost"      // It lands.
	blind     fault = "blind"         // It lands, and the next read fails too.
	overtakes fault = "late, first"   // It lands just before the next write.
	trails    fault = "late, at last" // It lands at the next flush, if its conditions still hold.

	// These are the faults of a primary that has lost its standby.

	lostAtOnce fault = "visible, lost at once" // It can be read until the next write.
	lostLater  fault = "visible, lost later"   // It and every later write fail, and can be read until failoverDelay has passed.
)

// failoverDelay leaves the engine time to try a write again.
const failoverDelay = 100 * time.Millisecond

var (
	faults      = []fault{refused, ackLost, blind, overtakes, trails, lostAtOnce, lostLater}
	errInjected = errors.New("injected store fault")
)

// A faultyStore fails one chosen write.
type faultyStore struct {
	store.Store
	// beforeWrite, if it is set, is called before each write, and may itself use the store.
	beforeWrite func()

	mu       sync.Mutex
	fault    fault
	left     int // Writes until the fault, that one included.
	fired    bool
	failRead bool
	held     []store.Op
	// unreplicated are the entries as they were before each write that a
	// failover will lose, oldest first.
	unreplicated []store.Entry
}

// arm fails the k-th write from now; 0 means none.
func (s *faultyStore) arm(f fault, k int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = f
	s.left = k
}

// flush repairs the store, offers it any late write, and reports whether the fault was reached.
func (s *faultyStore) flush() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.land()
	s.failOver()
	s.left = 0
	s.failRead = false
	fired := s.fired
	s.fired = false
	return fired
}

func (s *faultyStore) land() {
	if s.held != nil {
		_ = s.Store.Write(ctx, s.held...) // Nobody is left to hear of a conflict.
		s.held = nil
	}
}

func (s *faultyStore) failOver() {
	for _, e := range slices.Backward(s.unreplicated) {
		undo := store.Put(e.Key, e.N, e.Value)
		if e.N == 0 {
			undo = store.Delete(e.Key)
		}
		if err := s.Store.Write(ctx, undo); err != nil {
			panic(err)
		}
	}
	s.unreplicated = nil
}

func (s *faultyStore) Write(ctx context.Context, ops ...store.Op) error {
	if s.beforeWrite != nil {
		s.beforeWrite()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.fault == overtakes:
		s.land()
	case s.fault == lostAtOnce:
		s.failOver()
	case s.unreplicated != nil:
		return s.writeUnreplicated(ops)
	}
	s.left--
	if s.left != 0 {
		return s.Store.Write(ctx, ops...)
	}

	s.fired = true
	switch s.fault {
	case ackLost, blind:
		s.held = ops
		s.land()
		s.failRead = s.fault == blind
	case overtakes, trails:
		s.held = ops
	case lostAtOnce, lostLater:
		time.AfterFunc(failoverDelay, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.failOver()
		})
		return s.writeUnreplicated(ops)
	}
	return errInjected
}

// writeUnreplicated makes a write visible, and acknowledges only a conflict.
func (s *faultyStore) writeUnreplicated(ops []store.Op) error {
	var keys []string
	for _, op := range ops {
		keys = append(keys, op.Key)
	}
	before, err := s.Store.Get(ctx, keys...)
	if err == nil {
		err = s.Store.Write(ctx, ops...)
	}
	if err != nil {
		return err
	}
	s.unreplicated = append(s.unreplicated, before...)
	return errInjected
}

func (s *faultyStore) Get(ctx context.Context, keys ...string) ([]store.Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failRead {
		s.failRead = false
		return nil, errInjected
	}
	return s.Store.Get(ctx, keys...)
}
