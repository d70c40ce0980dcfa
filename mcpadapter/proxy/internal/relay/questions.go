package relay

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
)

const (
	methodRoots        = "roots/list"
	methodRootsChanged = "notifications/roots/list_changed"
)

// A question is a legacy upstream's request for a modern client: a form, a
// sample or the roots. Such a client takes no requests, so the question waits
// for a call in whose result it can travel. See carry.go.
type question struct {
	method string
	params json.RawMessage
	// answered takes the client's answer, or nil if it gives none.
	answered chan json.RawMessage
}

// questions matches waiting questions to the calls that are in flight.
type questions struct {
	mu      sync.Mutex
	waiting []*question
	// carriers hear when a question waits. Over stdio nothing says which call a
	// question belongs to, so the latest takes it. The answer finds its way by id.
	carriers []chan struct{}
	// rootsMissed means that the upstream gave up asking for the roots before any call came.
	rootsMissed bool
}

// ask returns the client's answer to a question.
func (qs *questions) ask(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	q := &question{method: method, params: params, answered: make(chan json.RawMessage, 1)}
	qs.mu.Lock()
	qs.waiting = append(qs.waiting, q)
	qs.wakeCarrier()
	qs.mu.Unlock()

	select {
	case answer := <-q.answered:
		if answer == nil {
			return nil, errNoAnswer
		}
		return answer, nil
	case <-ctx.Done():
	}
	qs.mu.Lock()
	defer qs.mu.Unlock()
	qs.waiting = slices.DeleteFunc(qs.waiting, func(other *question) bool { return other == q })
	qs.rootsMissed = qs.rootsMissed || method == methodRoots
	return nil, ctx.Err()
}

// wakeCarrier needs the lock.
func (qs *questions) wakeCarrier() {
	if len(qs.waiting) == 0 || len(qs.carriers) == 0 {
		return
	}
	select {
	case qs.carriers[len(qs.carriers)-1] <- struct{}{}:
	default: // It has been woken already.
	}
}

// offer makes a call a carrier, until it calls leave.
func (qs *questions) offer() (woken <-chan struct{}, leave func()) {
	carrier := make(chan struct{}, 1)
	qs.mu.Lock()
	defer qs.mu.Unlock()
	qs.carriers = append(qs.carriers, carrier)
	return carrier, func() {
		qs.mu.Lock()
		defer qs.mu.Unlock()
		qs.carriers = slices.DeleteFunc(qs.carriers, func(other chan struct{}) bool { return other == carrier })
		qs.wakeCarrier()
	}
}

// take returns the waiting questions, which the caller must see answered.
func (qs *questions) take() []*question {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	taken := qs.waiting
	qs.waiting = nil
	return taken
}

// takeMissedRoots reports, once, that the upstream should be prompted to ask for the roots again.
func (qs *questions) takeMissedRoots() bool {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	missed := qs.rootsMissed
	qs.rootsMissed = false
	return missed
}
