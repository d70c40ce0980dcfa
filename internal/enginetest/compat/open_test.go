package compat

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/risk"
)

// wanted is what each fixture holds, by the name of the order.
var wanted = map[string]struct {
	state   approval.State
	cents   int64
	vote    approval.Decision // Sam's.
	expires time.Duration
	events  string
	message string
}{
	"planned":    {approval.StatePlanned, 1, "", 5 * time.Minute, "planned", ""},
	"pending":    {approval.StatePending, 200, "approve", 24 * time.Hour, "planned queued voted", ""},
	"prompted":   {approval.StatePending, 2, "", 24 * time.Hour, "planned prompted", ""},
	"ticketless": {approval.StatePending, 3, "", 24 * time.Hour, "planned queued", ""},
	"approved":   {approval.StateApproved, 4, "approve", 24 * time.Hour, "planned queued approved", ""},
	"running":    {approval.StateRunning, 10, "approve", 0, "planned approved running", ""},
	"applied":    {approval.StateApplied, 20, "approve", 0, "planned approved running applied", ""},
	"failed":     {approval.StateFailed, 40, "approve", 0, "planned approved running failed", "the bank declined"},
	"unknown":    {approval.StateUnknown, 80, "approve", 0, "planned approved running unknown", "the bank hung up"},
	"stale":      {approval.StateStale, 5, "approve", 0, "planned approved running stale", "the effect changed"},
	"rejected":   {approval.StateRejected, 6, "reject", 0, "planned rejected", "a duplicate"},
	"expired":    {approval.StateExpired, 7, "", 0, "planned expired refused", "was not applied by"},
}

// TestFixturesOpen reads a copy of each fixture ten seconds after it was made,
// and carries its requests on to their ends. [TestGenerate] makes fixtures.
func TestFixturesOpen(t *testing.T) {
	for _, version := range []string{"v1", "v2", "v2-upgraded"} {
		onBothStores(t, version, check)
	}
}

type opened struct {
	*server
	manifest
	t   *testing.T
	ctx context.Context
}

func check(t *testing.T, s store.Store, m manifest) {
	names, err := approval.Servers(t.Context(), s)
	require.NoError(t, err)
	require.ElementsMatch(t, append(slices.Collect(maps.Keys(m.Scenes)), "shop"), names)
	attached, err := approval.New(t.Context(), &approval.Options{Name: "shop", Store: s, Attach: true})
	require.NoError(t, err)
	require.Equal(t, []approval.Budget{budget}, attached.Options().Budgets)
	require.NoError(t, attached.Close())

	o := opened{newServer(t, s, 10*time.Second), m, t, t.Context()}
	for name := range wanted {
		if name == m.Erased {
			o.checkRewritten(name)
		} else {
			o.checkRequest(name)
		}
	}
	o.checkListings()
	o.checkBooks(10 + 20 + 40 + 80)
	o.checkRule()
	o.checkDelivery()
	o.checkOutcomes()
	o.carryOn()
}

func (o opened) checkRequest(name string) {
	t, w, k := o.t, wanted[name], o.Requests[name]
	got, err := o.gate.AsCaller(ana).Get(o.ctx, k.ID)
	require.NoError(t, err, name)
	want := approval.Request{
		ID: k.ID, Server: "shop", State: w.state, Principal: ana, Tool: "refund", Task: "task-1", Client: "example-client",
		Summary: summary(name, w.cents), Resource: "order:" + name, Amounts: approval.Amounts{"cents": w.cents},
		Digest: k.Digest, IdempotencyKey: k.IdempotencyKey, Reason: "a refund",
		// These are checked below.
		Risk: got.Risk, Arguments: got.Arguments, Plan: got.Plan, Message: got.Message, CreatedAt: got.CreatedAt,
	}
	if w.vote != "" {
		reason := map[approval.Decision]string{"approve": "checked", "reject": "a duplicate"}[w.vote]
		want.Votes = []approval.Vote{{By: sam, Decision: w.vote, Via: approval.ViaReviewer, Reason: reason, Time: made}}
	}
	switch {
	case w.state.Waiting():
		want.ExpiresAt = made.Add(w.expires)
		want.Budgets = []approval.Usage{{Budget: budget, Tenant: "acme", Principal: "ana", Used: 150, Charge: w.cents}}
	case w.vote != "":
		want.Via = approval.ViaReviewer
	}
	if w.state.Final() {
		want.FinishedAt = made
	}
	created := made
	switch name {
	case "pending":
		want.Reason = "a large refund"
		want.Reviewers, want.Missing = []approval.Quorum{{Role: "finance", Count: 2}}, []approval.Quorum{{Role: "finance", Count: 1}}
	case "running":
		want.LeaseUntil = made.Add(30 * time.Second)
	case "applied":
		want.Result = json.RawMessage(`{"number":"R-applied"}`)
	case "expired":
		created = made.Add(-10 * time.Minute)
	}
	require.Equal(t, want, got, name)
	require.WithinDuration(t, created, got.CreatedAt, time.Millisecond, name)
	require.Contains(t, got.Message, w.message, name)
	require.Equal(t, risk.Medium, got.Risk.Level, name)
	require.NotEmpty(t, got.Risk.Reasons, name)
	shown := fmt.Sprintf(`{"order":%q,"cents":%d,"card":"[secret]"}`, name, w.cents)
	require.JSONEq(t, shown, string(got.Arguments))
	require.JSONEq(t, shown, string(got.Plan))

	var kinds []string
	for e, err := range o.gate.AsOperator().Events(o.ctx, &approval.EventFilter{RequestID: k.ID}) {
		require.NoError(t, err)
		kinds = append(kinds, string(e.Kind))
		require.Equal(t, []string{"shop", "acme", "ana", "refund", want.Summary}, []string{e.Server, e.Tenant, e.Principal, e.Tool, e.Summary})
		require.JSONEq(t, shown, string(e.Arguments))
		require.WithinRange(t, e.Time, created, made)
		if e.Kind == approval.EventRunning {
			require.Equal(t, approval.ViaReviewer, e.Via)
			require.Equal(t, []string{"sam"}, e.By)
		}
	}
	require.Equal(t, w.events, strings.Join(kinds, " "), name)
}

// checkRewritten checks a request of format 1 that was erased.
func (o opened) checkRewritten(name string) {
	got, err := o.gate.AsCaller(ana).Get(o.ctx, o.Requests[name].ID)
	require.NoError(o.t, err)
	require.True(o.t, got.Erased)
	require.Equal(o.t, wanted[name].state, got.State)
	v, err := o.gate.Verify(o.ctx, nil)
	require.NoError(o.t, err)
	require.EqualValues(o.t, len(strings.Fields(wanted[name].events)), v.Rewritten)
}

func (o opened) checkListings() {
	byState := map[approval.State][]string{}
	for name, w := range wanted {
		byState[w.state] = append(byState[w.state], o.Requests[name].ID)
		byState[""] = append(byState[""], o.Requests[name].ID)
	}
	for _, view := range []approval.View{o.gate.AsOperator(), o.gate.AsReviewer(sam), o.gate.AsCaller(ana)} {
		for state, want := range byState {
			page, err := view.List(o.ctx, &approval.Filter{State: state})
			require.NoError(o.t, err)
			var ids []string
			for _, r := range page.Requests {
				ids = append(ids, r.ID)
			}
			require.ElementsMatch(o.t, want, ids, state)
		}
	}
}

func (o opened) checkBooks(used int64) {
	for _, view := range []approval.View{o.gate.AsOperator(), o.gate.AsReviewer(sam)} {
		usage, err := view.Budgets(o.ctx)
		require.NoError(o.t, err)
		require.Equal(o.t, []approval.Usage{{Budget: budget, Tenant: "acme", Principal: "ana", Used: used}}, usage)
	}
	require.NotEmpty(o.t, o.Checkpoint)
	v, err := o.gate.Verify(o.ctx, &approval.VerifyOptions{Checkpoint: o.Checkpoint})
	require.NoError(o.t, err)
	require.Empty(o.t, v.Problems)
}

func (o opened) checkRule() {
	rules, err := o.gate.AsOperator().Rules(o.ctx)
	require.NoError(o.t, err)
	want, err := json.Marshal([]approval.Rule{{
		ID: o.Rule, Server: "shop", Pattern: "no*", Principal: "ana", Max: approval.Amounts{"cents": 50},
		Author: sam, CreatedAt: made, ExpiresAt: made.Add(48 * time.Hour),
	}})
	require.NoError(o.t, err)
	got, err := json.Marshal(rules)
	require.NoError(o.t, err)
	require.JSONEq(o.t, string(want), string(got))
}

func (o opened) checkDelivery() {
	events := make(chan approval.Event, 100)
	stop, err := o.gate.Subscribe(o.ctx, subscriber, func(_ context.Context, e approval.Event) error {
		events <- e
		return nil
	}, nil)
	require.NoError(o.t, err)
	defer stop()
	select {
	case e := <-events:
		require.Equal(o.t, approval.EventQueued, e.Kind)
		require.Equal(o.t, o.Requests["ticketless"].ID, e.RequestID)
	case <-time.After(2 * time.Minute):
		o.t.Fatal("the undelivered event never came")
	}
}

func (o opened) present(name string, opts *approval.CallOptions) (approval.Result[receipt], error) {
	return o.refund.Apply(o.ctx, ana, o.Requests[name].Ticket, opts)
}

func (o opened) checkOutcomes() {
	for _, name := range []string{"failed", "unknown", "stale", "rejected", "expired", "pending"} {
		_, err := o.present(name, nil)
		require.ErrorIs(o.t, err, approval.Code(name))
	}
	res, err := o.present("applied", &approval.CallOptions{RetryKey: "first"})
	require.NoError(o.t, err)
	require.True(o.t, res.Replayed)
	require.Equal(o.t, receipt{"R-applied"}, res.Value)
	_, err = o.present("applied", &approval.CallOptions{RetryKey: "second"})
	require.ErrorIs(o.t, err, approval.ErrAlreadyApplied)
	_, err = o.note.Run(o.ctx, ana, refund{"unknown", 1, card}, nil)
	require.ErrorIs(o.t, err, approval.ErrBusy, "the unknown request holds its order")
	require.Empty(o.t, o.paid)
}

func (o opened) carryOn() {
	t, ctx := o.t, o.ctx
	ran := func(res approval.Result[receipt], err error) string {
		require.NoError(t, err)
		return res.RequestID
	}
	id := func(name string) string { return o.Requests[name].ID }
	for _, name := range []string{"planned", "pending", "ticketless"} {
		require.NoError(t, o.gate.Approve(ctx, id(name), approval.Review{By: kim, Digest: o.Requests[name].Digest}))
	}
	ran(o.present("planned", nil))
	ran(o.present("pending", nil))
	ran(o.present("prompted", &approval.CallOptions{Answer: &approval.Answer{Token: o.FormToken, Decision: approval.DecisionApprove}}))
	ran(o.refund.Resume(ctx, id("approved")))
	require.Equal(t, id("ticketless"), ran(o.refund.Run(ctx, ana, refund{"ticketless", 3, card}, nil)))
	ran(o.note.Run(ctx, ana, refund{"by rule", 50, card}, nil))
	require.Equal(t, []refund{
		{"planned", 1, card}, {"pending", 200, card}, {"prompted", 2, card}, {"approved", 4, card}, {"ticketless", 3, card}, {"by rule", 50, card},
	}, o.paid)

	require.ErrorIs(t, o.gate.Resolve(ctx, id("running"), approval.StateApplied, approval.Review{By: sam}), approval.ErrRunning)
	o.elapsed.Store(int64(time.Minute))
	_, err := o.present("running", nil)
	require.ErrorIs(t, err, approval.ErrUnknown)
	require.NoError(t, o.gate.Resolve(ctx, id("running"), approval.StateApplied, approval.Review{By: sam}))
	require.NoError(t, o.gate.Resolve(ctx, id("unknown"), approval.StateFailed, approval.Review{By: sam}))
	o.checkBooks(150 + 260 - 80)

	pruned, err := o.gate.Prune(ctx, &approval.PruneOptions{RequestsBefore: made.Add(time.Hour)})
	require.NoError(t, err)
	require.Equal(t, len(wanted)+1, pruned.Requests, "every request has ended")
}
