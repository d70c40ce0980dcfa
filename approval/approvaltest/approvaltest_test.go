package approvaltest_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
)

// A spy records a failure in place of failing the test.
type spy struct {
	testing.TB
	message string
	log     bytes.Buffer
}

func (s *spy) Output() io.Writer { return &s.log }

func (s *spy) Fatalf(format string, args ...any) {
	s.message = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func failure(t *testing.T, f func(testing.TB)) string {
	s, done := &spy{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		f(s)
	}()
	<-done
	return s.message
}

var mug, sofa, gift = Order{ID: "mug"}, Order{ID: "sofa"}, Order{ID: "gift"}

type shop struct {
	gate *approval.Gate
	paid map[string]int64
	op   *approval.Op[Order, Refund, int64]
}

func newShop(t testing.TB) shop {
	gate, paid := approvaltest.NewGate(t, nil), map[string]int64{"mug": 12_00, "sofa": 900_00}
	return shop{gate, paid, approval.Bind(gate, refunds(paid))}
}

// deciding returns an op whose policy gives each verdict in turn, and then the last again.
func (s shop) deciding(err error, verdicts ...approval.Verdict) *approval.Op[Order, Refund, int64] {
	a, calls := refunds(s.paid), 0
	a.RequiresApproval = func(context.Context, approval.Call, Refund) (approval.Verdict, error) {
		calls++
		return verdicts[min(calls, len(verdicts))-1], err
	}
	return approval.Bind(s.gate, a)
}

func (s shop) pending(t testing.TB) approval.Plan[Refund] {
	return approvaltest.NeedsPerson(t, s.op, ana, sofa, "")
}

func (s shop) approved(t testing.TB) approval.Plan[Refund] {
	p := s.pending(t)
	approvaltest.Approve(t, s.gate, p.RequestID)
	return p
}

func TestEachAssertionFailsWithItsMessage(t *testing.T) {
	const asks = `"Refund 90000 cents" needs a person, saying "above the automatic limit"`
	for _, c := range []struct {
		want string
		test func(testing.TB, shop)
	}{
		{`want the call to run at once, but ` + asks,
			func(t testing.TB, s shop) { approvaltest.RunsAtOnce(t, s.op, ana, sofa) }},
		{`want the call to run at once, but the outcome was denied, saying "nothing was paid"`,
			func(t testing.TB, s shop) { approvaltest.RunsAtOnce(t, s.op, ana, gift) }},
		{`want "Refund 1200 cents" to run at once, but the outcome was pending`,
			func(t testing.TB, s shop) {
				approvaltest.RunsAtOnce(t, s.deciding(nil, approval.Allow(), approval.Ask("now")), ana, mug)
			}},
		{"\ncause: fraud service is down",
			func(t testing.TB, s shop) {
				approvaltest.RunsAtOnce(t, s.deciding(errors.New("fraud service is down"), approval.Allow()), ana, mug)
			}},
		{`want the call to need a person, saying "limit", but "Refund 1200 cents" would run at once`,
			func(t testing.TB, s shop) { approvaltest.NeedsPerson(t, s.op, ana, mug, "limit") }},
		{`want the call to need a person, saying "fraud", but ` + asks,
			func(t testing.TB, s shop) { approvaltest.NeedsPerson(t, s.op, ana, sofa, "fraud") }},
		{`want the call to need a person, but the outcome was unauthenticated`,
			func(t testing.TB, s shop) { approvaltest.NeedsPerson(t, s.op, approval.Principal{}, sofa, "") }},
		{`want "Refund 1200 cents" to wait for a person, but the outcome was denied`,
			func(t testing.TB, s shop) {
				approvaltest.NeedsPerson(t, s.deciding(nil, approval.Ask("a"), approval.Deny("b")), ana, mug, "a")
			}},
		{`want the call to be denied, but "Refund 1200 cents" would run at once`,
			func(t testing.TB, s shop) { approvaltest.Denied(t, s.op, ana, mug, "") }},
		{`want the call to be denied, saying "fraud", but the outcome was denied, saying "nothing was paid"`,
			func(t testing.TB, s shop) { approvaltest.Denied(t, s.op, ana, gift, "fraud") }},
		{`want the call to be denied, but the outcome was unavailable`, // A hook's broken dependency is no verdict.
			func(t testing.TB, s shop) {
				approvaltest.Denied(t, s.deciding(approval.ErrDenied, approval.Allow()), ana, mug, "")
			}},
		{`want the request to run now, but the outcome was pending`,
			func(t testing.TB, s shop) { approvaltest.Applies(t, s.op, ana, s.pending(t).Ticket) }},
		{`want the request to run now, but it had run before, and its result was replayed`,
			func(t testing.TB, s shop) {
				p := s.approved(t)
				approvaltest.Applies(t, s.op, ana, p.Ticket)
				approvaltest.Applies(t, s.op, ana, p.Ticket)
			}},
		{`want the request to be stale, but it ran (via reviewer)`,
			func(t testing.TB, s shop) { approvaltest.WentStale(t, s.op, ana, s.approved(t).Ticket, "") }},
		{`want the request to be stale, saying "order", but the outcome was stale, saying "the effect changed`,
			func(t testing.TB, s shop) {
				p := s.approved(t)
				s.paid["sofa"]++
				approvaltest.WentStale(t, s.op, ana, p.Ticket, "order")
			}},
		{`want the outcome expired, but there was no error`,
			func(t testing.TB, _ shop) { approvaltest.Refused(t, nil, approval.ErrExpired, "") }},
		{`want the outcome expired, but the error is not the engine's: EOF`,
			func(t testing.TB, _ shop) { approvaltest.Refused(t, io.EOF, approval.ErrExpired, "") }},
		{`want to approve request "r1", but the outcome was not_found`,
			func(t testing.TB, s shop) { approvaltest.Approve(t, s.gate, "r1") }},
		{`want test-reviewer-2 to approve "Refund 90000 cents", but the outcome was decided`,
			func(t testing.TB, s shop) { approvaltest.Approve(t, s.gate, s.approved(t).RequestID) }},
		{`want "Refund 1200 cents" to be approved, but it is pending and still needs [1 finance reviewer]`,
			func(t testing.TB, s shop) {
				p := approvaltest.NeedsPerson(t, s.deciding(nil, approval.Ask("a").From("finance", 2)), ana, mug, "")
				approvaltest.Approve(t, s.gate, p.RequestID, approval.Principal{ID: "sam", Roles: []string{"finance"}})
			}},
		{"want the audit events [queued planned], but they are [planned queued]\n1. planned tool=\"refund\"",
			func(t testing.TB, s shop) {
				approvaltest.LeftEvents(t, s.gate, s.pending(t).RequestID, "queued", "planned")
			}},
		{`want the audit events [], but they are [planned queued]`,
			func(t testing.TB, s shop) { s.pending(t); approvaltest.LeftEvents(t, s.gate, "") }},
		{`want the events of request "r1", but the outcome was not_found`,
			func(t testing.TB, s shop) { approvaltest.LeftEvents(t, s.gate, "r1") }},
		{`cannot make a gate: approval: `,
			func(t testing.TB, _ shop) { approvaltest.NewGate(t, &approval.Options{TicketTTL: -1}) }},
	} {
		t.Run(c.want, func(t *testing.T) {
			require.Contains(t, failure(t, func(t testing.TB) { c.test(t, newShop(t)) }), c.want)
		})
	}
}

func TestAWronglyAllowedCallDoesNotRun(t *testing.T) {
	s := newShop(t)
	require.NotEmpty(t, failure(t, func(t testing.TB) { approvaltest.NeedsPerson(t, s.op, ana, mug, "") }))
	require.NotEmpty(t, failure(t, func(t testing.TB) { approvaltest.Denied(t, s.op, ana, mug, "") }))
	require.Contains(t, s.paid, "mug")
}

func TestApproveMeetsAnyRequirement(t *testing.T) {
	s, who := newShop(t), approval.Principal{ID: "ana", Tenant: "acme"}
	op := s.deciding(nil, approval.Ask("large").From("finance", 2).From("legal", 1).From("", 4).Typing("sofa"))
	p := approvaltest.NeedsPerson(t, op, who, sofa, "large")
	approvaltest.Approve(t, s.gate, p.RequestID)
	require.EqualValues(t, 900_00, approvaltest.Applies(t, op, who, p.Ticket))
}

func TestAStandingRuleRunsAtOnce(t *testing.T) {
	s := newShop(t)
	a := refunds(s.paid)
	a.Name, a.RequiresApproval = "add_note", nil
	op := approval.Bind(s.gate, a)
	approvaltest.NeedsPerson(t, op, ana, mug, "")
	_, err := s.gate.AddRule(t.Context(), approval.Principal{ID: "sam"}, "add_*", nil)
	require.NoError(t, err)
	require.EqualValues(t, 12_00, approvaltest.RunsAtOnce(t, op, ana, mug))
}

func TestClockMovesBudgetWindows(t *testing.T) {
	var clock approvaltest.Clock
	gate := approvaltest.NewGate(t, &approval.Options{
		Now: clock.Now, Budgets: []approval.Budget{{Unit: "cents", Limit: 15_00, Window: time.Hour}},
	})
	op := approval.Bind(gate, refunds(map[string]int64{"mug": 12_00, "gift": 12_00}))
	approvaltest.RunsAtOnce(t, op, ana, mug)
	_, err := op.Run(t.Context(), ana, gift, nil)
	require.Equal(t, approval.RanNo, approvaltest.Refused(t, err, approval.ErrOverBudget, "cents").Ran)
	clock.Advance(62 * time.Minute)
	approvaltest.RunsAtOnce(t, op, ana, gift)
	require.Panics(t, func() { clock.Advance(-1) })
}

func TestGateLogsFaultsAndEndsWithItsTest(t *testing.T) {
	var s shop
	watched := &spy{}
	synctest.Test(t, func(t *testing.T) { // A bubble fails if a goroutine is left.
		watched.TB = t
		s = newShop(watched)
		_, err := s.deciding(errors.New("fraud service is down"), approval.Allow()).Run(t.Context(), ana, mug, nil)
		require.Error(t, err)
	})
	require.Contains(t, watched.log.String(), "fraud service is down")
	s.gate.Options().Logger.Error("too late")
	require.NotContains(t, watched.log.String(), "too late")
}

func TestRepeats(t *testing.T) {
	s := newShop(t)
	action := refunds(s.paid)
	action.Once = time.Hour
	action.Apply = func(context.Context, approval.Call, Refund) (int64, error) { return 0, nil }
	op := approval.Bind(s.gate, action)
	first, err := op.Plan(t.Context(), ana, mug, nil)
	require.NoError(t, err)
	approvaltest.Applies(t, op, ana, first.Ticket)

	repeat := approvaltest.IsRepeat(t, op, ana, mug, first.RequestID)
	require.Contains(t, failure(t, func(t testing.TB) { approvaltest.IsRepeat(t, op, ana, sofa, first.RequestID) }), "repeats none")
	approvaltest.Approve(t, s.gate, repeat.RequestID)
	approvaltest.Applies(t, op, ana, repeat.Ticket)
	require.Contains(t, failure(t, func(t testing.TB) { approvaltest.IsRepeat(t, op, ana, mug, "other") }), "but it repeats")
}
