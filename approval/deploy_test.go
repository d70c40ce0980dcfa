package approval_test

import (
	"bytes"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/risk"
)

// These tests are about what an operator does to a server that has requests:
// starting a second program, deploying, and restoring a backup.

func attaching(o *approval.Options) { o.Attach = true }

func TestAGateSaysWhatItTakesFromTheServersSettings(t *testing.T) {
	const quarter = 90 * 24 * time.Hour
	cents := approval.Budget{Unit: "cents", Limit: 60, Window: time.Hour}
	higher := approval.Budget{Unit: "cents", Limit: 6000, Window: time.Hour}
	shorter := approval.Budget{Unit: "cents", Limit: 60, Window: time.Minute}
	calls := approval.Budget{Unit: approval.Calls, Limit: 9, Window: time.Hour}
	cases := map[string]struct {
		budgets   []approval.Budget
		retention time.Duration
		says      []string
	}{
		"the same":         {[]approval.Budget{cents}, quarter, nil},
		"more":             {[]approval.Budget{calls, cents}, 2 * quarter, nil},
		"the defaults":     {nil, 0, []string{"60 cents in 1h per principal was dropped", "retention shrank"}},
		"a higher limit":   {[]approval.Budget{higher}, quarter, []string{"a limit of 6000"}},
		"a shorter window": {[]approval.Budget{shorter}, quarter, []string{"60 cents in 1h per principal was dropped"}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, budget(cents), func(o *approval.Options) { o.Retention = quarter })
			var log bytes.Buffer
			s.open(budget(c.budgets...), func(o *approval.Options) {
				o.Retention = c.retention
				o.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))
			})
			events := s.events(nil)
			if c.says == nil {
				assert.Empty(t, log.String())
				assert.Empty(t, events)
				return
			}
			require.Len(t, events, 1)
			assert.Equal(t, approval.EventSettingsChanged, events[0].Kind)
			assert.Contains(t, log.String(), "InheritSettings")
			for _, change := range c.says {
				assert.Contains(t, events[0].Reason, change)
				assert.Contains(t, log.String(), change)
			}
		})
	}
}

func TestAWorkerThatInheritsKeepsToTheServersSettings(t *testing.T) {
	const quarter = 90 * 24 * time.Hour
	s := newShop(t, hourly, func(o *approval.Options) { o.Retention = quarter })
	var ids []string
	for _, order := range []string{"A", "B", "C"} {
		p := s.pending(s.op(), refundArgs{order, 400})
		s.approve(p.RequestID, sam)
		ids = append(ids, p.RequestID)
	}

	worker := s.open(func(o *approval.Options) { o.InheritSettings = true })
	op := approval.Bind(worker, s.action())
	s.ok(op.Resume(s.ctx, ids[0]))
	s.ok(op.Resume(s.ctx, ids[1]))
	s.refused(approval.ErrOverBudget)(op.Resume(s.ctx, ids[2]))
	s.advance(quarter - time.Hour)
	pruned, err := worker.Prune(s.ctx, nil)
	require.NoError(t, err)
	assert.Zero(t, pruned.Requests)
	published := s.open(attaching).Options()
	assert.Equal(t, s.gate.Options().Budgets, published.Budgets)
	assert.Equal(t, quarter, published.Retention)

	for says, opts := range map[string]approval.Options{
		"no server of this name":  {Store: s.store, Name: "misspelt"},
		"no Budgets or Retention": {Store: s.store, Retention: time.Hour},
		"needs Options.Store":     {},
	} {
		opts.InheritSettings = true
		_, err := approval.New(s.ctx, &opts)
		assert.ErrorContains(t, err, says)
	}
}

func TestARequestDoesNotEscapeWhatIsDeployedWhileItWaits(t *testing.T) {
	describing := func(impact approval.Impact) func(*refundAction) {
		return func(a *refundAction) { a.Describe = func(refund) approval.Impact { return impact } }
	}
	mild := risk.Facts{Undo: risk.Reversible}
	rows := approval.Amounts{"rows": 7}
	deploys := map[string]struct {
		impact approval.Impact
		tools  string
	}{
		"amounts":                      {impact: approval.Impact{Risk: mild, Amounts: rows}},
		"amounts, for a named action":  {impact: approval.Impact{Risk: mild, Amounts: rows}, tools: "update_*"},
		"a resource":                   {impact: approval.Impact{Risk: mild, Resource: "orders"}},
		"a higher risk":                {impact: approval.Impact{Risk: risk.Facts{Undo: risk.Irreversible}}},
		"a reason to show it a person": {impact: approval.Impact{Risk: mild, NeedsPerson: "a new payee"}},
	}
	for name, deploy := range deploys {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			old := s.op(hookless("update_order"), describing(approval.Impact{Risk: mild}))
			applied := s.pending(old, refundArgs{"A", 1})
			resumed := s.pending(old, refundArgs{"B", 1})
			ticketless := s.refused(approval.ErrPending)(old.Run(s.ctx, ana, small, nil))
			for _, id := range []string{applied.RequestID, resumed.RequestID, ticketless.RequestID} {
				s.approve(id, sam)
			}

			gate := s.open(budget(approval.Budget{Unit: "rows", Limit: 10, Window: time.Hour, Tools: deploy.tools}))
			op := approval.Bind(gate, s.action(hookless("update_order"), describing(deploy.impact)))
			s.refused(approval.ErrStale)(op.Apply(s.ctx, ana, applied.Ticket, nil))
			s.refused(approval.ErrStale)(op.Resume(s.ctx, resumed.RequestID))
			fresh := s.refused(approval.ErrPending)(op.Run(s.ctx, ana, small, nil))
			assert.NotEqual(t, ticketless.RequestID, fresh.RequestID)
			assert.Equal(t, approval.StateStale, s.get(ticketless.RequestID).State)
			s.ran(0)
		})
	}
}

// backUp returns a store that holds what the shop's does.
func (s *shop) backUp() store.Store {
	entries, err := s.store.Scan(s.ctx, store.Range{From: " ", To: "~~", Limit: 1 << 20})
	require.NoError(s.t, err)
	backup := store.NewMemory(nil)
	for _, e := range entries {
		require.NoError(s.t, backup.Write(s.ctx, store.Put(e.Key, e.N, e.Value)))
	}
	return backup
}

// followRestoreSteps does what "Restoring a backup" in docs/deployment.md says,
// through an attached gate as the command does.
func followRestoreSteps(s *shop) {
	desk := s.open(attaching)
	view := desk.AsOperator()
	operator := approval.Review{By: sam, Overrule: true}
	inState := func(state approval.State) []string { return s.list(view, &approval.Filter{State: state}) }

	rules, err := view.Rules(s.ctx)
	require.NoError(s.t, err)
	for _, rule := range rules {
		require.NoError(s.t, desk.RevokeRule(s.ctx, rule.ID, sam))
	}
	for _, id := range slices.Concat(inState(approval.StatePlanned), inState(approval.StatePending), inState(approval.StateApproved)) {
		require.NoError(s.t, desk.Reject(s.ctx, id, operator))
	}
	for len(inState(approval.StateRunning)) > 0 {
		s.advance(time.Minute)
	}
	for _, id := range inState(approval.StateUnknown) {
		require.NoError(s.t, desk.Resolve(s.ctx, id, approval.StateApplied, operator))
	}
}

func TestNothingRunsAgainAfterTheStepsForRestoring(t *testing.T) {
	s := newShop(t)
	op := s.op()
	rule := s.addRule(sam, "update_*", nil)
	planned := s.plan(op, small)
	approved := s.pending(op, refundArgs{"approved", 500})
	s.approve(approved.RequestID, sam)
	prompted := s.plan(op, refundArgs{"prompted", 500})
	answer := later(s.shown(op, prompted.Ticket), yes)
	unknown := s.plan(op, refundArgs{"unknown", 1})
	s.refused(approval.ErrUnknown)(s.op(sendsKey, failing(approval.Unknown(errBoom))).Apply(s.ctx, ana, unknown.Ticket, nil))
	paused := s.plan(op, refundArgs{"paused", 1})
	question := s.refused(approval.ErrRunning)(s.op(failing(approval.Pause())).Apply(s.ctx, ana, paused.Ticket, nil))
	backup := s.backUp()

	calls := []struct {
		ticket string
		opts   *approval.CallOptions
	}{
		{planned.Ticket, nil}, {approved.Ticket, nil}, {prompted.Ticket, answer}, {unknown.Ticket, nil}, {paused.Ticket, continuing(question)},
	}
	for _, c := range calls {
		s.ok(s.op(sendsKey).Apply(s.ctx, ana, c.ticket, c.opts))
	}
	require.NoError(t, s.gate.RevokeRule(s.ctx, rule.ID, sam))
	require.NoError(t, s.gate.Close())
	effects := int(s.effects.Load())

	s.store = backup
	followRestoreSteps(s)
	s.gate = s.open()
	for _, c := range calls {
		_, err := s.op(sendsKey).Apply(s.ctx, ana, c.ticket, c.opts)
		assert.Error(t, err)
	}
	s.refused(approval.ErrPending)(s.op(hookless("update_order")).Run(s.ctx, ana, small, nil))
	s.ran(effects)
}
