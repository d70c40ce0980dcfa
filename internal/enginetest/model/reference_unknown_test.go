package model

import "github.com/planapply/planapply/approval"

// This file says how an unknown request should end with no operator.

// settle tries Reconcile, an idempotent retry and the user's word on the call's own request.
func (s *step) settle(r *request) approval.Code {
	if s.reconcile(r, !s.resuming) {
		return s.apply(r)
	}
	if s.retryIsSafe(r) && s.authorizeAgain(r) {
		s.meet(metRetry, true)
		r.retried = true
		return s.attempt(r)
	}
	return s.offerToResolve(r, r, approval.ErrUnknown)
}

// blocked answers a call whose request another stands in the way of.
func (s *step) blocked(r, blocker *request) approval.Code {
	switch {
	case blocker.paused():
		return approval.ErrBusy
	case blocker.tool == r.tool && s.reconcile(blocker, false):
		s.meet(metBlockerReconciled, true)
		return s.goOn(r)
	}
	return s.offerToResolve(r, blocker, approval.ErrBusy)
}

// goOn starts the call again, now that what was in its way has ended.
func (s *step) goOn(r *request) approval.Code {
	if r.stored() {
		return s.apply(r)
	}
	return s.run(s.call)
}

// reconcile ends an unknown request if the action can find out how, and reports whether it did.
func (s *step) reconcile(r *request, callerHears bool) bool {
	if !s.reconciles || s.finding != approval.RanYes && s.finding != approval.RanNo {
		return false
	}
	s.meet(metReconciled, true)
	r.unheard = !callerHears
	r.charged = s.finding == approval.RanYes
	if r.charged {
		s.finish(r, approval.StateApplied)
	} else {
		s.finish(r, approval.StateFailed)
	}
	return true
}

// offerToResolve asks the user of r's caller whether to give up on an unknown request.
func (s *step) offerToResolve(r, unknown *request, otherwise approval.Code) approval.Code {
	if !s.callerResolves || unknown.caller != r.caller || s.form == "" || s.offered {
		return otherwise
	}
	if unknown.needsQuorum || r.needsQuorum || s.policy(r) == "quorum" || s.policy(r) == "deny" || s.barred == itsCaller {
		s.meet(metOfferWithheld, true)
		return otherwise
	}
	if !unknown.addOffer(s.now) {
		return otherwise
	}
	s.stop()
	s.offered = true
	s.say(offerOf(unknown.number))
	switch s.form {
	case "later":
		return approval.ErrPending
	case "reject", "cancel":
		return otherwise
	}

	s.meet(metGivenUp, true)
	unknown.unheard = false
	s.finish(unknown, approval.StateFailed) // It keeps its charge.
	s.formUsed = false
	if unknown == r && s.ticketless {
		return s.run(s.call)
	}
	return s.goOn(r)
}

// addOffer notes an offer to give up on r, unless there have been too many of late.
func (r *request) addOffer(now int64) bool {
	for i, until := range r.offersCountUntil {
		if now >= until {
			r.offersCountUntil[i] = now + nagWindow
			return true
		}
	}
	return false
}

// work is what a worker for a tool does until it has nothing left to do.
func (s *step) work(tool string, onlyPending bool) approval.Code {
	s.resuming = true
	for i := range s.n {
		r := &s.requests[i]
		if r.tool != tool || r.state != approval.StateApproved {
			continue
		}
		if onlyPending && r.turnedAway {
			s.meet(metLeftByWorker, true)
			continue
		}
		_ = s.apply(r)
		r.tokenLost = r.paused()
	}
	for i := range s.n {
		if r := &s.requests[i]; r.tool == tool && r.state == approval.StateUnknown {
			s.reconcile(r, false)
		}
	}
	return done
}
