package model

import "github.com/planapply/planapply/approval"

// run finds or makes the one ticketless request of a call.
func (s *step) run(id identity) approval.Code {
	last := &request{}
	for i := range s.n {
		if r := &s.requests[i]; r.ticketless && r.identity == id {
			last = r
		}
	}
	ran := last.state == approval.StateApplied || last.state == approval.StateFailed
	switch {
	case last.claimed():
		return s.apply(last)
	case last.unheard && (last.state == approval.StateRejected || ran && s.now < last.finished+approvalTTL):
		before := s.reference
		s.unnoted, last.unheard = &before, false
		return s.apply(last)
	case !last.waiting():
	case s.planFails:
		return approval.ErrPlanFailed
	case last.cents == s.prices[id.item]:
		return s.apply(last)
	default:
		s.finish(last, approval.StateStale)
	}
	s.repeat = last.state == approval.StateApplied && s.now < last.finished+repeatWindow
	switch {
	case s.planFails && s.repeat:
		return approval.ErrAlreadyApplied
	case s.planFails:
		return approval.ErrPlanFailed
	}
	r := s.draft(id)
	r.ticketless = true
	return s.apply(r)
}

// apply takes a request as far as it can go.
func (s *step) apply(r *request) approval.Code {
	switch {
	case r.state == approval.StateUnknown:
		return s.retry(r)
	case !r.waiting():
		return s.recorded(r)
	case s.answer != "" && r.heldForm:
		r.heldForm = false
		return s.answered(r, s.answer)
	case s.policy(r) == "deny":
		r.denied, r.unheard = true, s.resuming
		s.finish(r, approval.StateRejected)
		return approval.ErrDenied
	}
	if r.raise(s.policy(r)); r.state == approval.StateApproved {
		s.await(r)
		if r.approved() {
			r.state = approval.StateApproved
		}
	}
	s.stop()
	switch {
	case r.approved():
		return s.claim(r)
	case s.resuming:
		return approval.ErrPending
	case !r.person || r.tool == label && s.rule:
		return s.claim(r)
	}
	return s.ask(r)
}

func (s *step) recorded(r *request) approval.Code {
	switch {
	case r.state == pruned && s.resuming:
		return approval.ErrNotFound
	case r.state == pruned:
		return approval.ErrInvalidTicket
	case r.denied:
		return approval.ErrDenied
	case r.state == approval.StateApplied && r.noResult:
		return approval.ErrAlreadyApplied
	case r.state == approval.StateApplied:
		return replayed
	}
	return approval.Code(r.state)
}

func (s *step) await(r *request) {
	if r.state = approval.StatePending; !r.waited {
		r.waited, r.expires = true, s.now+approvalTTL
	}
}

func (s *step) affords(r *request) bool { return s.used(s.now)[r.caller]+r.cents <= budgetLimit }

func (s *step) ask(r *request) approval.Code {
	rejections := s.count(func(old *request) bool {
		return old.identity == r.identity && old.state == approval.StateRejected && !old.denied && s.now < old.finished+nagWindow
	})
	switch {
	case rejections >= 2:
		return approval.ErrRejected
	case !s.affords(r):
		return approval.ErrOverBudget
	}
	s.await(r)
	show := s.form != "" && !r.quorum && r.forms < formLimit
	if show {
		r.forms++
	}
	if r = s.save(r); r == nil {
		return approval.ErrOverBudget
	}
	if !show {
		return approval.ErrPending
	}
	if s.prompted = true; s.form == "later" {
		r.heldForm = true
		return approval.ErrPending
	}
	return s.answered(r, s.form)
}

func (s *step) answered(r *request, decision string) approval.Code {
	switch {
	case decision == "reject":
		s.finish(r, approval.StateRejected)
		return approval.ErrRejected
	case decision == "approve" && !r.quorum:
		r.votes[0], r.state = true, approval.StateApproved
	}
	if s.stop(); r.state == approval.StatePending {
		return approval.ErrPending
	}
	s.form, s.answer = "", ""
	return s.apply(r)
}

func (s *step) claim(r *request) approval.Code {
	switch {
	case s.repeat && !s.holds(r):
		return approval.ErrAlreadyApplied
	case !s.holds(r) && s.open(r.caller) >= openLimit:
		return approval.ErrOverBudget
	case s.count(func(other *request) bool { return other.item == r.item && other.claimed() }) > 0:
		return approval.ErrBusy
	case !s.affords(r):
		return approval.ErrOverBudget
	}
	// A claim that lands unacknowledged is handed back, which leaves a draft stored.
	r = s.save(r)
	from := r.state
	r.state, r.charged, r.started, r.leased = approval.StateRunning, true, s.now, s.now+lease
	switch {
	case s.planFails:
		r.state, r.charged = from, false
		return approval.ErrPlanFailed
	case r.cents != s.prices[r.item]:
		r.state, r.charged = approval.StateStale, false
		return approval.ErrStale
	}
	return s.effect(r, s.ending)
}

func (s *step) retry(r *request) approval.Code {
	now := *r
	if r.tool != mirror || s.now >= r.started+approvalTTL || s.verdict == "deny" || now.raise(s.verdict) && !now.approved() {
		return approval.ErrUnknown
	}
	if s.ending != "ok" {
		return s.effect(r, "unknown")
	}
	return s.effect(r, "ok")
}

// effect has no stop: whatever the store does, the caller hears how it ended,
// and that is recorded.
func (s *step) effect(r *request, ending string) approval.Code {
	r.runs++
	r.finished, r.unheard = s.now, s.resuming
	switch ending {
	case "ok":
		r.state = approval.StateApplied
		return done
	case "error", "not applied":
		r.state, r.charged = approval.StateFailed, ending == "error"
		return approval.ErrFailed
	}
	r.state = approval.StateUnknown
	return approval.ErrUnknown
}
