package model

import (
	"fmt"

	"github.com/planapply/planapply/approval"
)

// A step plays one call on a reference. A store fault may end the call at any
// of its stops.
type step struct {
	reference
	world
	setup
	now   int64
	stops []reference
	// unnoted is where the call ends, with its usual answer, if it cannot note that it gave it.
	unnoted *reference
	// met holds the situations that the call came upon.
	met []situation

	// said holds the forms that the call shows, and the plan that it returns.
	said []string
	// current is the request that the call is about.
	current *request

	call           identity
	ticketless     bool
	callerResolves bool
	form           string // How the client answers: "" for no forms, approve, reject, cancel or later.
	answer         string // A decision sent with this request's held token.
	token          string // The token of a pause that is sent: "", latest or spent.
	resuming       bool
	repeat         bool // The same call has just succeeded.
	formUsed       bool
	offered        bool // The user has been asked about an unknown request.
}

// A situation is a turn of events that a run must reach, or it would prove
// nothing about it.
type situation string

const (
	metRetry           situation = "an idempotent retry"
	metRetryWithoutKey situation = "a retry of an attempt that sent no key"
	metContinuation    situation = "a continued pause"
	metSpentToken      situation = "a pause's spent token"
	metUnsafePause     situation = "a paused retry that is no longer safe"
	metRuleGone        situation = "a later claim whose rule no longer covers it"
	metVoteGone        situation = "a later claim whose approver is refused"
	metVoteDropped     situation = "a waiting request whose approver is refused"
	metOtherTenantRule situation = "a rule of another tenant"
	metOtherTenantItem situation = "a resource whose name another tenant holds"

	metJoin              situation = "a call that joins its twin"
	metPlanOfTwin        situation = "a plan that returns its twin"
	metTwinInTheWay      situation = "a twin that is running or unknown"
	metRepeatRuns        situation = "a repeat that runs"
	metRepeatByKey       situation = "a repeat of another caller or effect"
	metRepeatOfPruned    situation = "a repeat of a pruned request"
	metBlindVote         situation = "a vote that does not name the repeat"
	metFormsOfTwins      situation = "a form withheld for those of twins"
	metNoAfterWithdrawal situation = "a no after a withdrawal"
	metReconciled        situation = "a finding of Reconcile"
	metBlockerReconciled situation = "a finding about a request in the way"
	metPartial           situation = "an effect that ran in part"
	metGivenUp           situation = "a user who gives up on an unknown request"
	metOfferWithheld     situation = "a user who may not give up on one"
	metLeftByWorker      situation = "a request that OnlyPending leaves"
)

var situations = []situation{
	metRetry, metRetryWithoutKey, metContinuation, metSpentToken, metUnsafePause, metRuleGone, metVoteGone,
	metVoteDropped, metOtherTenantRule, metOtherTenantItem,
	metJoin, metPlanOfTwin, metTwinInTheWay, metRepeatRuns, metRepeatByKey, metRepeatOfPruned, metBlindVote,
	metFormsOfTwins, metNoAfterWithdrawal, metReconciled, metBlockerReconciled, metPartial, metGivenUp, metOfferWithheld, metLeftByWorker,
}

func (s *step) meet(what situation, happened bool) {
	if happened {
		s.met = append(s.met, what)
	}
}

func (s *step) stop() { s.stops = append(s.stops, s.reference) }

func (s *step) say(what string) { s.said = append(s.said, what) }

func planOf(r, sameAs number) string { return fmt.Sprintf("plan of %d, same as %d", r, sameAs) }

func formOf(r, sameAs number) string { return fmt.Sprintf("form for %d, same as %d", r, sameAs) }

func offerOf(r number) string { return fmt.Sprintf("offer to give up on %d", r) }

// save makes r durable, and returns it in its place. It returns nil if r is
// new and its caller has too many open.
func (s *step) save(r *request) *request {
	if !r.stored() {
		if s.full(r.caller) {
			return nil
		}
		s.requests[s.n] = *r
		r = &s.requests[s.n]
		s.n++
		r.number = number(s.n)
		if r.ticketless {
			*s.slot(r.identity) = r.number
		}
	}
	s.current = r
	s.stop()
	return r
}

func (s *step) finish(r *request, to approval.State) {
	s.end(r, to, s.now)
	s.stop()
}

// tell ends an Apply, a Run or a Resume, and notes whether a caller was told
// that its waiting request could not start.
func (s *step) tell(code approval.Code) approval.Code {
	s.stop()
	r := s.current
	if r == nil || !r.waiting() || s.resuming {
		return code
	}
	switch code {
	case approval.ErrPlanFailed, approval.ErrOverBudget, approval.ErrBusy:
		r.turnedAway = true
	case approval.ErrPending:
		s.unnoted = new(s.reference)
		r.turnedAway = false
	}
	s.stop()
	return code
}
