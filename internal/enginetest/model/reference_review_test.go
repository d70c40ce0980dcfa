package model

import "github.com/planapply/planapply/approval"

// This file says what the decisions of reviewers and operators should do.

// A reviewer is a voter of a request's own tenant, or a namesake in the other.
type reviewer struct {
	voter
	foreign bool
}

func (rv reviewer) of(caller int) approval.Principal {
	p := rv.voter.of(caller)
	if rv.foreign {
		p.Tenant = tenants[1-tenantOf(caller)]
	}
	return p
}

// refusalOf returns why a reviewer may decide nothing about r, or "".
func (s *step) refusalOf(rv reviewer, r *request) approval.Code {
	switch {
	case r.state == pruned || rv.foreign:
		return approval.ErrNotFound
	case rv.voter == s.barred:
		return approval.ErrForbidden
	}
	return ""
}

func tooLate(r *request) approval.Code {
	if r.state == approval.StateExpired {
		return approval.ErrExpired
	}
	return approval.ErrDecided
}

// approve casts the vote of a reviewer who says that they were shown a twin.
func (s *step) approve(r *request, rv reviewer, shown number) approval.Code {
	switch refusal := s.refusalOf(rv, r); {
	case refusal != "":
		return refusal
	case !r.waiting() || r.state == approval.StateApproved:
		return tooLate(r)
	case r.needsQuorum && rv.voter == itsCaller:
		return approval.ErrForbidden
	}
	current := *r
	if found := s.twinsOf(r); found.claimed == nil {
		s.markRepeat(&current, found)
	}
	if current.votes[rv.voter].cast {
		return approval.ErrDecided
	}
	*r = current
	s.meet(metBlindVote, r.repeats != none && r.repeats != shown)
	if r.repeats == none || r.repeats == shown {
		r.votes[rv.voter] = vote{cast: true, names: shown}
	}
	if r.approved() {
		r.state = approval.StateApproved
	}
	s.stop()
	return done
}

func (s *step) reject(r *request, rv reviewer, overrule bool) approval.Code {
	refusal := s.refusalOf(rv, r)
	callerAlwaysMay := refusal == approval.ErrForbidden && rv.voter == itsCaller
	switch {
	case refusal != "" && !callerAlwaysMay:
		return refusal
	case !r.waiting() || r.state == approval.StateApproved && !overrule:
		return tooLate(r)
	}
	r.saidNo = true
	r.unheard = true
	s.finish(r, approval.StateRejected)
	return done
}

func (s *step) withdraw(r *request, caller int) approval.Code {
	switch {
	case r.state == pruned || caller != r.caller:
		return approval.ErrNotFound
	case r.withdrawn:
		return done
	case !r.waiting():
		return tooLate(r)
	}
	r.withdrawn = true
	r.unheard = false
	s.finish(r, approval.StateRejected)
	return done
}

func (s *step) resolve(r *request, rv reviewer, to approval.State) approval.Code {
	switch refusal := s.refusalOf(rv, r); {
	case refusal != "":
		return refusal
	case r.paused():
		return approval.ErrRunning
	case r.state != approval.StateUnknown:
		return approval.ErrDecided
	case r.needsQuorum && rv.voter == itsCaller:
		return approval.ErrForbidden
	}
	r.unheard = true
	r.noResult = true
	r.charged = to == approval.StateApplied
	s.finish(r, to)
	return done
}

func (s *step) toggleRule(tenant int) approval.Code {
	s.rules[tenant] = !s.rules[tenant]
	s.stop()
	return done
}

// prune removes finished requests, and what Once no longer needs of them. A
// fault may spare either.
func (s *step) prune() approval.Code {
	before := s.reference
	s.forgetEndedOnce()
	s.stop()
	s.reference = before
	for i := range s.n {
		if r := &s.requests[i]; !r.unfinished() {
			r.state = pruned
		}
	}
	s.stop()
	s.forgetEndedOnce()
	s.stop()
	return done
}

func (s *step) forgetEndedOnce() {
	for i := range s.n {
		if r := &s.requests[i]; s.now >= r.finished+onceWindow {
			r.keptForOnce = false
		}
	}
}
