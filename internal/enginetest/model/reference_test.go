package model

import "github.com/planapply/planapply/approval"

const (
	maxRequests = 12
	pruned      = approval.State("")
)

// A reference is all that the engine should remember. It is a comparable
// value, so that a test can hold each one that a fault leaves possible.
type reference struct {
	requests [maxRequests]request
	n        int
	rules    [len(tenants)]bool // Whether each tenant has a rule for every tool.
	// slots hold the latest request of each ticketless call: see [reference.slot].
	slots    [len(callers)][2][2][2]number
	ranCount int
}

// A number names a request by its place, from 1.
type number int

const none number = 0

// An identity is what makes two calls the same call.
type identity struct {
	caller  int
	tool    string
	item    int
	wording int
}

func (id identity) order() order { return order{Item: id.item, Wording: id.wording} }

type request struct {
	identity
	number number // It is none for a draft.
	// state is running only in a pause, since every call returns before the next.
	state      approval.State
	cents      int64
	ticketless bool
	hasSlot    bool // It is ticketless, or a ticketless call has joined it.

	needsPerson bool
	needsQuorum bool
	repeats     number
	votes       [kim + 1]vote // By voter.
	forms       [formLimit]form
	formCount   int
	heldForm    int  // The form, from 1, whose unspent token the client holds.
	turnedAway  bool // Its caller last heard that it could not start.
	presented   bool // The deadline is no longer the ticket's.

	// In minutes.
	expires, started, pausedUntil, finished int64
	offersCountUntil                        [formLimit]int64

	claimedFrom approval.State
	handedBack  bool
	charged     bool
	runs        int
	sentKey     bool // Every attempt was idempotent.
	retried     bool
	tokenLost   bool // A worker paused it, so no client has the token.

	ranAs       int // Its place, from 1, among those that finished and may have run.
	keptForOnce bool
	withdrawn   bool
	saidNo      bool // A person rejected it.
	denied      bool // The policy rejected it.
	noResult    bool
	unheard     bool // The caller has yet to learn the outcome.
}

type vote struct {
	cast   bool
	inForm bool   // CanReview does not govern a form.
	names  number // The twin that its voter was shown.
}

type form struct {
	shown    int64
	names    number
	approved bool
}

func (r *request) stored() bool { return r.number != none }

func (r *request) approved() bool {
	if r.needsQuorum {
		return r.votes[sam].cast && r.votes[kim].cast
	}
	return r.votes[itsCaller].cast || r.votes[sam].cast || r.votes[kim].cast
}

func (r *request) waiting() bool {
	return r.state == approval.StatePlanned || r.state == approval.StatePending || r.state == approval.StateApproved
}

func (r *request) paused() bool { return r.state == approval.StateRunning }

func (r *request) claimed() bool { return r.paused() || r.state == approval.StateUnknown }

func (r *request) unfinished() bool { return r.waiting() || r.claimed() }

// raise takes in a verdict. What a request needs never falls.
func (r *request) raise(verdict string) {
	r.needsPerson = r.needsPerson || verdict != "allow"
	r.needsQuorum = r.needsQuorum || verdict == "quorum"
}

// present moves the deadline from the ticket's to the request's, once.
func (r *request) present(now int64) {
	if !r.presented {
		r.presented = true
		r.expires = now + approvalTTL
	}
}

// endPause ends a pause that will not be continued.
func (m *reference) endPause(r *request, now int64) {
	if r.retried {
		r.state = approval.StateUnknown // The attempt before may have worked.
		return
	}
	m.end(r, approval.StateFailed, now)
}

// end gives a request its final state. It may have run if it keeps its charge.
func (m *reference) end(r *request, to approval.State, now int64) {
	r.state = to
	r.finished = now
	if r.charged {
		m.ranCount++
		r.ranAs = m.ranCount
		r.keptForOnce = true
	}
}

// find returns the newest request that matches, or nil.
func (m *reference) find(match func(*request) bool) *request {
	for i := m.n - 1; i >= 0; i-- {
		if match(&m.requests[i]) {
			return &m.requests[i]
		}
	}
	return nil
}

func (m *reference) slot(call identity) *number {
	tool := 0
	if call.tool == label {
		tool = 1
	}
	return &m.slots[call.caller][tool][call.item][call.wording]
}

func (m *reference) count(match func(*request) bool) (n int) {
	for i := range m.n {
		if match(&m.requests[i]) {
			n++
		}
	}
	return n
}

// full reports whether a caller has as many open requests as it may.
func (m *reference) full(caller int) bool {
	return m.count(func(r *request) bool { return r.caller == caller && (r.waiting() || r.paused()) }) >= openLimit
}

func (m *reference) used(now int64) (used spending) {
	for _, r := range m.requests[:m.n] {
		if r.charged && now < r.started+budgetWindow {
			used[r.caller] += r.cents
		}
	}
	return used
}

// age applies the passing of time. Of pauses that lapse together the newest
// ends first, since the listing that notices them meets it first.
func (m *reference) age(now int64) {
	for i := m.n - 1; i >= 0; i-- {
		switch r := &m.requests[i]; {
		case r.waiting() && now >= r.expires:
			r.state = approval.StateExpired
		case r.paused() && now >= r.pausedUntil:
			m.endPause(r, now)
		}
	}
}
