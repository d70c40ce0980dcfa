package model

import "github.com/planapply/planapply/approval"

// This file says which requests are the same, and what follows from that.

func (r *request) sameIntent(other *request) bool {
	return r.caller == other.caller && r.tool == other.tool && r.item == other.item && r.cents == other.cents
}

// sharesKey reports whether two requests have one Impact.Key, which is the item.
func (s *step) sharesKey(r, other *request) bool {
	return s.once && s.keyed && tenantOf(r.caller) == tenantOf(other.caller) && r.tool == other.tool && r.item == other.item
}

// twins are the most telling twin of each kind. Any may be nil.
type twins struct {
	claimed *request
	ran     *request // The last to have finished with its effect possibly done.
	waiting *request // The oldest that waits, if it is older.
}

func (s *step) twinsOf(r *request) (found twins) {
	for i := range s.n {
		other := &s.requests[i]
		sameIntent := r.sameIntent(other)
		if other.number == r.number || !sameIntent && !s.sharesKey(r, other) {
			continue
		}
		isOlder := !r.stored() || other.number < r.number
		remembered := other.state != pruned || s.once && other.keptForOnce
		switch {
		case other.waiting() && sameIntent && isOlder && found.waiting == nil:
			found.waiting = other
		case other.claimed() && (found.claimed == nil || sameIntent && !r.sameIntent(found.claimed)):
			found.claimed = other
		case other.ranAs != 0 && remembered && s.now < other.finished+sameWindow && (found.ran == nil || other.ranAs > found.ran.ranAs):
			found.ran = other
		}
	}
	return found
}

// sameAs returns the twin that people and models are told of.
func (t twins) sameAs() number {
	for _, twin := range []*request{t.claimed, t.ran, t.waiting} {
		if twin != nil {
			return twin.number
		}
	}
	return none
}

// markRepeat makes a request that repeats another within Once need a person, and
// takes away the votes of those who were not shown that.
func (s *step) markRepeat(r *request, found twins) {
	r.repeats = none
	if !s.once || found.claimed != nil || found.ran == nil || s.now >= found.ran.finished+onceWindow {
		return
	}
	s.meet(metRepeatOfPruned, found.ran.state == pruned)
	s.meet(metRepeatByKey, !r.sameIntent(found.ran))
	r.repeats = found.ran.number
	r.needsPerson = true
	for i, v := range r.votes {
		if v.cast && v.names != r.repeats {
			r.votes[i] = vote{}
		}
	}
}

// openTwin returns the request that a draft gives way to under Once, or nil.
func (s *step) openTwin(draft *request, found twins) *request {
	switch {
	case !s.once:
		return nil
	case found.claimed != nil && draft.sameIntent(found.claimed):
		return found.claimed
	}
	return found.waiting
}

// runDraft runs a ticketless call's draft, unless under Once a twin answers the call.
func (s *step) runDraft(draft *request) approval.Code {
	if !s.once {
		return s.apply(draft)
	}
	found := s.twinsOf(draft)
	if open := s.openTwin(draft, found); open != nil {
		s.meet(metJoin, true)
		open.hasSlot = true
		*s.slot(s.call) = open.number
		s.stop()
		return s.run(s.call)
	}
	if ran := found.ran; ran != nil && ran.state != pruned && ran.hasSlot && draft.sameIntent(ran) {
		if s.owesOutcome(ran) {
			return s.recall(ran)
		}
		s.repeat = s.repeat || s.justApplied(ran)
	}
	if s.repeat {
		return approval.ErrAlreadyApplied
	}
	return s.apply(draft)
}

// formsOfTwins counts the forms that the same requests have lately shown in vain.
func (s *step) formsOfTwins(r *request) (count int) {
	for _, other := range s.requests[:s.n] {
		if other.number == r.number || other.state == pruned || !r.sameIntent(&other) {
			continue
		}
		for _, f := range other.forms[:other.formCount] {
			if !f.approved && s.now < f.shown+nagWindow {
				count++
			}
		}
	}
	return count
}
