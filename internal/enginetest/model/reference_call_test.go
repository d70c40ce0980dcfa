package model

import "github.com/planapply/planapply/approval"

// This file says what a caller's call should do, up to the claim.

func (s *step) policy(r *request) string {
	if r.tool == label {
		return "ask"
	}
	return s.verdict
}

func (s *step) draft(id identity) *request {
	return &request{identity: id, state: approval.StatePlanned, cents: s.prices[id.item], expires: s.now + ticketTTL}
}

func (s *step) plan(id identity) approval.Code {
	r := s.draft(id)
	r.raise(s.policy(r))
	switch {
	case s.planFails:
		return approval.ErrPlanFailed
	case s.policy(r) == "deny":
		return approval.ErrDenied
	}
	found := s.twinsOf(r)
	if open := s.openTwin(r, found); open != nil {
		s.meet(metPlanOfTwin, true)
		if open.state == approval.StatePlanned {
			open.expires = r.expires
		}
		s.stop()
		s.say(planOf(open.number, open.number))
		return done
	}
	s.markRepeat(r, found)
	r = s.save(r)
	if r == nil {
		return approval.ErrOverBudget
	}
	s.say(planOf(r.number, found.sameAs()))
	return done
}

// run finds or makes the one request of a ticketless call.
func (s *step) run(id identity) approval.Code {
	s.call = id
	s.ticketless = true
	s.current = nil
	s.repeat = false
	latest := *s.slot(id)
	if latest == none {
		return s.runNew(id)
	}
	last := &s.requests[latest-1]
	switch {
	case last.paused() && s.token == "":
		s.endPause(last, s.now)
		s.stop()
		return s.run(id)
	case last.claimed() || s.owesOutcome(last):
		return s.apply(last)
	case !last.waiting():
		s.repeat = s.justApplied(last)
		return s.runNew(id)
	case s.planFails:
		s.current = last
		return approval.ErrPlanFailed
	case last.cents == s.prices[id.item]:
		return s.apply(last)
	}
	s.finish(last, approval.StateStale)
	return s.runNew(id)
}

func (s *step) justApplied(r *request) bool {
	return r.state == approval.StateApplied && s.now < r.finished+repeatWindow
}

func (s *step) owesOutcome(r *request) bool {
	ran := r.state == approval.StateApplied || r.state == approval.StateFailed
	return r.unheard && (r.state == approval.StateRejected || ran && s.now < r.finished+approvalTTL)
}

func (s *step) runNew(id identity) approval.Code {
	switch {
	case s.token != "":
		return approval.ErrExpired
	case s.planFails && s.repeat:
		return approval.ErrAlreadyApplied
	case s.planFails:
		return approval.ErrPlanFailed
	}
	r := s.draft(id)
	r.ticketless = true
	r.hasSlot = true
	return s.runDraft(r)
}

// apply takes a request as far as it can go.
func (s *step) apply(r *request) approval.Code {
	s.current = r
	switch {
	case s.answer != "" && r.heldForm != 0 && (r.waiting() || r.withdrawn && r.state != pruned && s.answer == "reject"):
		held := &r.forms[r.heldForm-1]
		r.heldForm = 0
		return s.answered(r, held, s.answer)
	case r.state == approval.StateUnknown:
		return s.settle(r)
	case r.paused():
		return s.continuePause(r)
	case !r.waiting():
		return s.recall(r)
	case s.policy(r) == "deny":
		r.denied = true
		r.unheard = s.resuming
		s.finish(r, approval.StateRejected)
		return approval.ErrDenied
	}
	found := s.twinsOf(r)
	if s.once && found.claimed != nil {
		s.meet(metTwinInTheWay, true)
		return s.blocked(r, found.claimed)
	}
	r.raise(s.policy(r))
	s.markRepeat(r, found)
	s.meet(metVoteDropped, s.dropBarredVote(r))
	if r.state == approval.StateApproved {
		r.present(s.now)
		if !r.approved() {
			r.state = approval.StatePending
		}
	}
	s.stop()
	switch {
	case r.approved():
		return s.claim(r)
	case s.resuming:
		return approval.ErrPending
	case !r.needsPerson || s.ruleCovers(r):
		return s.claim(r)
	}
	return s.ask(r, found.sameAs())
}

// dropBarredVote takes away the vote of whoever CanReview refuses, and reports whether there was one.
func (s *step) dropBarredVote(r *request) bool {
	if v := r.votes[s.barred]; !v.cast || v.inForm {
		return false
	}
	r.votes[s.barred] = vote{}
	return true
}

func (s *step) ruleCovers(r *request) bool {
	if r.tool != label || r.repeats != none {
		return false
	}
	own := tenantOf(r.caller)
	s.meet(metOtherTenantRule, !s.rules[own] && s.rules[1-own])
	return s.rules[own] && s.barred != sam
}

// recall answers from a finished request, whose outcome has then been heard.
func (s *step) recall(r *request) approval.Code {
	if r.unheard && r.hasSlot && !s.resuming {
		s.unnoted = new(s.reference)
		r.unheard = false
	}
	return s.recorded(r)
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
