package model

import "github.com/planapply/planapply/approval"

// This file says when Apply should be entered, and what comes of it.

// claim starts a waiting request that is authorised.
func (s *step) claim(r *request) approval.Code {
	holder := func(tenant int) *request {
		return s.find(func(other *request) bool {
			return s.locks && other.claimed() && other.item == r.item && tenantOf(other.caller) == tenant
		})
	}
	switch {
	case s.repeat && !r.stored():
		return approval.ErrAlreadyApplied
	case r.handedBack && s.planFails:
		return approval.ErrPlanFailed
	case !r.stored() && s.full(r.caller):
		return approval.ErrOverBudget
	case holder(tenantOf(r.caller)) != nil:
		return s.blocked(r, holder(tenantOf(r.caller)))
	case !s.affords(r):
		return approval.ErrOverBudget
	}
	s.meet(metOtherTenantItem, holder(1-tenantOf(r.caller)) != nil)

	// A claim that lands unacknowledged is handed back, which leaves a draft stored.
	r = s.save(r)
	r.claimedFrom = r.state
	r.charged = true
	r.started = s.now
	r.sentKey = true
	s.meet(metRepeatRuns, r.repeats != none)
	return s.attempt(r)
}

func (s *step) retryIsSafe(r *request) bool {
	s.meet(metRetryWithoutKey, s.idempotent && !r.sentKey)
	return s.idempotent && r.sentKey && s.now < r.started+approvalTTL
}

// authorizeAgain reports whether a request that has started may be entered once
// more. Only if so does it keep what it found.
func (s *step) authorizeAgain(r *request) bool {
	if s.policy(r) == "deny" {
		return false
	}
	found := *r
	found.raise(s.policy(r))
	lostVote := s.dropBarredVote(&found)
	if found.needsPerson && !found.approved() && !s.ruleCovers(&found) {
		s.meet(metVoteGone, lostVote && !found.needsQuorum)
		s.meet(metRuleGone, r.tool == label && !r.approved())
		return false
	}
	*r = found
	return true
}

func (s *step) continuePause(r *request) approval.Code {
	if s.token != "latest" || r.tokenLost {
		s.meet(metSpentToken, s.token == "spent")
		return approval.ErrRunning
	}
	unsafeRetry := r.retried && !s.retryIsSafe(r)
	s.meet(metUnsafePause, unsafeRetry)
	if unsafeRetry || !s.authorizeAgain(r) {
		s.endPause(r, s.now)
		s.stop()
		return s.recorded(r)
	}
	s.meet(metContinuation, true)
	return s.attempt(r)
}

// attempt has no stop: whatever the store does once a claim is acknowledged,
// the caller hears how it ended, and that is recorded.
func (s *step) attempt(r *request) approval.Code {
	r.sentKey = r.sentKey && s.idempotent
	r.unheard = false
	switch {
	case r.retried: // It is not planned again, since the first attempt may have changed the world.
	case s.planFails:
		r.state = r.claimedFrom
		if r.state == approval.StateApproved && !r.approved() {
			r.state = approval.StatePending
		}
		r.charged = false
		r.handedBack = true
		r.turnedAway = r.turnedAway || !s.resuming
		return approval.ErrPlanFailed
	case r.cents != s.prices[r.item]:
		r.charged = false
		s.end(r, approval.StateStale, s.now)
		return approval.ErrStale
	}

	r.runs++
	if s.ending == "pause" {
		r.state = approval.StateRunning
		r.pausedUntil = s.now + pauseLease
		return approval.ErrRunning
	}
	r.unheard = s.resuming
	switch {
	case s.ending == "ok":
		s.end(r, approval.StateApplied, s.now)
		return done
	case s.ending == "partial":
		s.meet(metPartial, true)
	case r.retried || s.ending == "unknown" || s.ending == "panic" || s.ending == "error" && s.reconciles:
		r.state = approval.StateUnknown
		return approval.ErrUnknown
	}
	r.charged = s.ending != "not applied"
	s.end(r, approval.StateFailed, s.now)
	return approval.ErrFailed
}
