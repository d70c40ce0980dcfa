package erasure

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/gateparts"
	"github.com/planapply/planapply/internal/originlog"
)

// plant puts the address in every place, alone and together, and returns the ids of those requests.
func (s *shop) plant() (ids []string) {
	orders := []order{{Name: "arguments", To: address}, {Name: "error", Has: "error", Ends: "failed"}}
	for _, place := range []string{"effect", "preview", "details", "summary", "resource", "reason", "phrase", "comment", "result", "task"} {
		orders = append(orders, order{Name: place, Has: place})
	}
	for _, end := range []string{"", "unasked", "rejected", "withdrawn", "failed", "resolved", "denied", "unplanned"} {
		orders = append(orders, order{Name: "all-" + end, To: address, Has: "everywhere", Ends: end})
	}
	orders = append(orders, order{Name: "refusal", Has: "refusal", Ends: "unplanned"})
	for _, o := range orders {
		if p := s.drive(o); p.RequestID != "" {
			ids = append(ids, p.RequestID)
		}
	}
	return ids
}

// lasting returns an event without what erasure takes.
func lasting(e approval.Event) approval.Event {
	e.Arguments = nil
	e.Summary = ""
	e.Reason = ""
	e.Task = ""
	e.Erased = false
	return e
}

func TestAnErasedAddressIsNowhereAndTheRestStays(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *shop) {
		s.subscribeAndLeave()
		pruned := s.drive(order{Name: "pruned", Has: "comment"}).RequestID
		expired := s.drive(order{Name: "expired", To: address, Ends: "pending"}).RequestID
		s.clock.Advance(time.Hour)
		_, err := s.gate.Prune(s.ctx, &approval.PruneOptions{RequestsBefore: s.clock.Now()})
		require.NoError(t, err)
		s.clock.Advance(24 * time.Hour)
		applied := s.drive(order{Name: "ticket", To: address, Has: "everywhere"})
		bystander := s.drive(order{Name: other}).RequestID
		wanted := append(s.plant(), pruned, expired, applied.RequestID)

		bystanderBefore := s.get(bystander)
		bystanderEvents := s.events(bystander)
		requestBefore := s.get(applied.RequestID)
		eventsBefore := s.events(applied.RequestID)
		budgets, err := s.gate.AsOperator().Budgets(s.ctx)
		require.NoError(t, err)
		checkpoint := s.verify("").Checkpoint

		dryRun := s.erase(approval.EraseOptions{Containing: []string{address}, DryRun: true})
		require.ElementsMatch(t, wanted, dryRun.Requests)
		require.Equal(t, requestBefore, s.get(applied.RequestID))
		require.NotEmpty(t, s.holders(trace))

		erased := s.erase(approval.EraseOptions{Containing: []string{strings.ToUpper(address) + "\n"}})
		require.Equal(t, dryRun, erased)
		require.Positive(t, erased.Notifications)
		require.Empty(t, s.holders(trace))
		require.Empty(t, s.holders("for pruned"), "all that a request said goes, wherever it held the text")

		v := s.verify(checkpoint)
		require.Empty(t, v.Problems)
		require.EqualValues(t, erased.Events, v.Erased)
		budgetsAfter, err := s.gate.AsOperator().Budgets(s.ctx)
		require.NoError(t, err)
		require.Equal(t, budgets, budgetsAfter)
		require.Equal(t, bystanderBefore, s.get(bystander))
		require.Equal(t, bystanderEvents, s.events(bystander))

		vote := requestBefore.Votes[0]
		vote.Reason = ""
		require.Equal(t, approval.Request{
			ID: applied.RequestID, Server: "default", State: approval.StateApplied, Principal: ana, Tool: "refund",
			Summary: "[erased]", Erased: true, Amounts: approval.Amounts{"cents": 7}, Risk: requestBefore.Risk, Digest: requestBefore.Digest,
			Reason: "the reason was erased", Votes: []approval.Vote{vote}, Via: approval.ViaReviewer, IdempotencyKey: requestBefore.IdempotencyKey,
			CreatedAt: requestBefore.CreatedAt, FinishedAt: requestBefore.FinishedAt,
		}, s.get(applied.RequestID))
		events := s.events(applied.RequestID)
		require.Len(t, events, len(eventsBefore)+1)
		for i, before := range eventsBefore {
			require.True(t, events[i].Erased)
			require.Equal(t, lasting(before), lasting(events[i]))
		}
		last := events[len(eventsBefore)]
		require.Equal(t, approval.EventErased, last.Kind)
		require.Equal(t, []string{"olga"}, last.By)

		runs := s.runs
		for _, opts := range []*approval.CallOptions{nil, {Summary: applied.Summary, ClientPrompt: true}} {
			_, err = s.op.Apply(s.ctx, ana, applied.Ticket, opts)
			require.ErrorIs(t, err, approval.ErrAlreadyApplied)
		}
		require.Equal(t, runs, s.runs)
		require.Empty(t, s.holders(trace))
		require.Empty(t, s.erase(theAddress).Requests)

		approved := events[slices.IndexFunc(events, func(e approval.Event) bool { return e.Kind == approval.EventApproved })]
		s.edit("/e/"+approved.ID, func(v []byte) []byte { return bytes.Replace(v, []byte(`["sam"]`), []byte(`["kim"]`), 1) })
		require.NotEmpty(t, s.verify("").Problems, "an edit of who approved")
	})
}

func TestAnUntrustedValueIsErased(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	s.subscribeAndLeave()
	const sender = trace + "@customer.example"
	origins := gateparts.Of(s.gate).Origins()
	origins.Enable()
	origins.Record(s.ctx, originlog.Result{
		Tenant: ana.Tenant, Caller: ana.ID, Source: "mail://inbox/" + sender, Texts: []string{"from " + sender},
		Readings: []originlog.Reading{{Window: time.Hour}},
	})
	id := s.drive(order{Name: "a", To: sender, Ends: "rejected"}).RequestID
	require.Len(t, s.get(id).Origins, 1)
	s.erase(approval.EraseOptions{Containing: []string{sender}})
	require.Empty(t, s.holders(trace))

	later := s.get(s.drive(order{Name: "b", To: sender, Ends: "pending"}).RequestID)
	require.Len(t, later.Origins, 1, "the address is still untrusted")
	require.Equal(t, "[erased]", later.Origins[0].Tool)
}

func TestTextThatNoErasureRemovedIsMissed(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	s.erase(byID(s.drive(order{Name: "a"}).RequestID))
	event := s.events(s.drive(order{Name: "b"}).RequestID)[0]
	s.edit("/e/"+event.ID, func(v []byte) []byte { return v[:bytes.IndexByte(v, '\n')] })
	require.Equal(t, []string{`the text of event "` + event.ID + `" was removed, and no erasure accounts for that`}, s.verify("").Problems)
}

func TestPruningAfterAnErasureKeepsTheTrailIntact(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	for _, name := range []string{"a", "b", "c"} {
		s.drive(order{Name: name, To: address})
		s.clock.Advance(time.Hour)
	}
	checkpoint := s.verify("").Checkpoint
	s.erase(theAddress)
	for _, age := range []time.Duration{150 * time.Minute, 30 * time.Minute, -time.Minute} {
		before := s.clock.Now().Add(-age)
		pruned, err := s.gate.Prune(s.ctx, &approval.PruneOptions{RequestsBefore: before, EventsBefore: before})
		require.NoError(t, err)
		require.Positive(t, pruned.Events)
		require.Empty(t, s.verify(checkpoint).Problems)
	}
	require.Empty(t, s.holders("/r/"))
}

func TestOpenRequestsAreRefused(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	done := s.drive(order{Name: "done", To: address}).RequestID
	pending := s.drive(order{Name: "pending", To: address, Ends: "pending"}).RequestID
	unknown := s.drive(order{Name: "unknown", To: address, Ends: "unknown"}).RequestID

	_, err := s.gate.Erase(s.ctx, &approval.EraseOptions{RequestIDs: []string{done, pending}, By: operator})
	approvaltest.Refused(t, err, approval.ErrRunning, pending)
	require.False(t, s.get(done).Erased)

	erased, err := s.gate.Erase(s.ctx, &approval.EraseOptions{Containing: []string{address}, By: operator})
	approvaltest.Refused(t, err, approval.ErrRunning, "still open (2)")
	require.Equal(t, []string{done}, erased.Requests)
	require.ElementsMatch(t, []string{pending, unknown}, erased.Open)
	require.True(t, s.get(done).Erased)
	for _, id := range erased.Open {
		require.Contains(t, string(s.get(id).Arguments), trace)
		require.Contains(t, string(s.events(id)[0].Arguments), trace)
	}
}

func TestOnlyWhatWasSaidSelectsARequest(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	id := s.drive(order{Name: "a"}).RequestID
	r := s.get(id)
	for _, text := range []string{"2030-01-01", "189345", "principal", "refund", "applied", id, r.Digest, r.IdempotencyKey, "acme"} {
		erased := s.erase(approval.EraseOptions{Containing: []string{text}})
		require.Empty(t, erased.Requests, text)
		require.Zero(t, erased.Events, text)
		require.Equal(t, text == "refund" || text == "acme", erased.Named > 0, text)
	}
}

func TestAnotherTenantIsLeft(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	s.subscribeAndLeave()
	id := s.drive(order{Name: "a", To: address}).RequestID
	s.drive(order{Name: "b", To: address, Ends: "unplanned"})
	before := s.entries()
	s.erase(approval.EraseOptions{Containing: []string{address}, Tenants: []string{"", "zenith"}})
	_, err := s.gate.Erase(s.ctx, &approval.EraseOptions{RequestIDs: []string{id}, Tenants: []string{"zenith"}, By: operator})
	require.ErrorIs(t, err, approval.ErrNotFound)
	require.Equal(t, before, s.entries())

	s.erase(approval.EraseOptions{Containing: []string{address}, Tenants: []string{"acme"}})
	require.Empty(t, s.holders(trace))
}

func TestWrongOptionsEraseNothing(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	id := s.drive(order{Name: "a"}).RequestID
	before := s.entries()
	for code, all := range map[approval.Code][]*approval.EraseOptions{
		approval.ErrInvalidArguments: {
			nil, {By: operator}, {By: operator, Containing: []string{"a", " "}}, {By: operator, Containing: []string{"\xff"}},
			{By: operator, RequestIDs: []string{id[:8]}},
		},
		approval.ErrUnauthenticated: {{RequestIDs: []string{id}}},
		approval.ErrNotFound:        {{By: operator, RequestIDs: []string{id, strings.Repeat("a", len(id))}}},
	} {
		for _, opts := range all {
			_, err := s.gate.Erase(s.ctx, opts)
			require.ErrorIs(t, err, code, "%+v", opts)
		}
	}
	require.Equal(t, before, s.entries())
}

func TestAnUnreadableEntryIsReportedAndTheRestErased(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	damaged := s.drive(order{Name: "a", To: address}).RequestID
	badBody := s.drive(order{Name: "b", To: address}).RequestID
	cut := func(v []byte) []byte { return v[:len(v)-1] }
	s.edit("/r/"+damaged, cut)
	s.edit("/r/"+badBody+"/b", cut)

	erased, err := s.gate.Erase(s.ctx, &approval.EraseOptions{Containing: []string{address}, By: operator})
	approvaltest.Refused(t, err, approval.ErrUnavailable, damaged)
	require.Equal(t, []string{badBody}, erased.Requests)
	require.True(t, s.get(badBody).Erased)
}
