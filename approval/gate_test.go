package approval_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/risk"
)

func TestWrongOptionsAreNamed(t *testing.T) {
	newer := store.NewMemory(nil)
	require.NoError(t, newer.Write(t.Context(), store.Put("servers/default", 1, []byte(`{"format":3}`))))
	day := approval.Budget{Unit: "cents", Limit: 1, Window: 24 * time.Hour}
	for want, opts := range map[string]approval.Options{
		"Lease":             {Lease: -1},
		"Limits.Depth":      {Limits: approval.Limits{Depth: -1}},
		"Budgets[0].Window": {Budgets: []approval.Budget{{Unit: "cents"}}},
		"Budgets[0].Tools":  {Budgets: []approval.Budget{{Unit: "cents", Window: time.Hour, Tools: "pay,refund"}}},
		"Budgets[1] counts": {Budgets: []approval.Budget{day, day}},
		"Reviewers[high]":   {Reviewers: map[risk.Level]approval.Quorum{risk.High: {}}},
		"Attach needs":      {Attach: true},
		"no server":         {Attach: true, Store: store.NewMemory(nil)},
		"newer release":     {Store: newer},
	} {
		_, err := approval.New(t.Context(), &opts)
		assert.ErrorContains(t, err, want)
	}
}

func echo[In, E any](g *approval.Gate) *approval.Op[In, E, int] {
	return approval.Bind(g, approval.Action[In, E, int]{
		Name:  "echo",
		Plan:  func(context.Context, approval.Call, In) (e E, _ error) { return e, nil },
		Apply: func(context.Context, approval.Call, E) (int, error) { return 0, nil },
	})
}

func TestAWrongActionPanicsAndNamesTheField(t *testing.T) {
	type (
		hidden struct{ cents int } //nolint:unused // Losing it is the point.
		tree   struct{ Kids []tree }
		typo   struct {
			Cents int `jsonschema:"minimun=1"`
		}
		leak struct {
			Pin string `planapply:"secert"`
		}
	)
	s := newShop(t)
	for field, bind := range map[string]func(){
		"Name":  func() { s.op(func(a *refundAction) { a.Name = "a\nb" }) },
		"Apply": func() { s.op(func(a *refundAction) { a.Apply = nil }) },
		"cents": func() { echo[int, hidden](s.gate) },
		"Kids":  func() { echo[tree, int](s.gate) },
		"Cents": func() { echo[typo, int](s.gate) },
		"Pin":   func() { echo[int, leak](s.gate) },
	} {
		func() {
			defer func() { assert.Contains(t, fmt.Sprint(recover()), field) }()
			bind()
		}()
	}
}

func TestConstraintsHoldWithoutMCP(t *testing.T) {
	type args struct {
		Cents int `json:"cents" jsonschema:"minimum=1"`
	}
	s := newShop(t)
	_, err := echo[args, int](s.gate).Plan(s.ctx, ana, args{0}, nil)
	require.ErrorIs(t, err, approval.ErrInvalidArguments)
	assert.ErrorContains(t, err, "cents")
}

// A skewedStore's clock is a day ahead of the process's.
type skewedStore struct{ store.Store }

func (skewedStore) Now(context.Context) (time.Time, error) {
	return time.Now().Add(24 * time.Hour), nil
}

func TestDeadlinesFollowTheStoresClock(t *testing.T) {
	bubble(t, func(t *testing.T, s *shop) {
		assert.Equal(t, 24*time.Hour+5*time.Minute, time.Until(s.plan(s.op(), small).ExpiresAt))
	}, func(o *approval.Options) { o.Store = skewedStore{o.Store} })
}

func TestVerdictAccessors(t *testing.T) {
	assert.True(t, approval.Verdict{}.Asks())
	assert.True(t, approval.Allow().Allows())
	assert.True(t, approval.Allow().From("", 1).Asks())
	assert.True(t, approval.Deny("no").Typing("x").Denies())
	v := approval.Ask("why").From("finance", 2).Typing("acme")
	assert.Equal(t, []any{"why", "acme", []approval.Quorum{{Role: "finance", Count: 2}}}, []any{v.Reason(), v.Phrase(), v.Reviewers()})
}
