package compat

import (
	"context"
	"fmt"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

const memoWithPassword = "see postgres://app:hunter2@db.example/prod"

func withPreview(text string) func(*payAction) {
	return func(a *payAction) {
		a.Preview = func(context.Context, approval.Call, payment) (string, error) { return text, nil }
	}
}

func withPrivateEffect(a *payAction) {
	a.Describe = func(p payment) approval.Impact {
		impact := describePayment(p)
		impact.Details = map[string]string{"payee": p.To}
		impact.Brief = "one payment"
		impact.NeedsPerson = "the payee is new"
		return impact
	}
}

func withPhrase(a *payAction) {
	a.RequiresApproval = func(context.Context, approval.Call, payment) (approval.Verdict, error) {
		return approval.Ask("it cannot be undone").From("finance", 2).Typing("pay it"), nil
	}
}

// A parcel hides the type of what it holds, and so which of its fields are secret.
type parcel struct {
	Contents any `json:"contents"`
}

// shipping returns an action whose Apply fails, and quotes its secret.
func (s *stage) shipping() *approval.Op[payment, parcel, receipt] {
	return approval.Bind(s.gate, approval.Action[payment, parcel, receipt]{
		Name:             "ship",
		Plan:             func(context.Context, approval.Call, payment) (parcel, error) { return parcel{refund{Card: card}}, nil },
		RequiresApproval: func(context.Context, approval.Call, parcel) (approval.Verdict, error) { return approval.Allow(), nil },
		Apply: func(context.Context, approval.Call, parcel) (receipt, error) {
			return receipt{}, fmt.Errorf("%s was declined", card)
		},
	})
}

func writeShown(s *stage) {
	s.start(approval.Options{})
	previewed := s.bind("pay", withPreview("-0\n+100"))
	for _, name := range []string{"previewed", "preview changes"} {
		s.queue(previewed, name, payment{To: name, Cents: large})
		s.approve(name, sam)
	}
	s.queue(s.bind("pay", withPreview(memoWithPassword)), "guessed", payment{To: "guessed", Cents: large, Memo: memoWithPassword})
	_, err := s.gate.Reveal(s.ctx, s.IDs["guessed"], approval.Review{By: sam})
	require.NoError(s.t, err)
	s.plan(s.bind("tip", withPrivateEffect), "private", payment{To: "private", Cents: small})
	s.queue(s.bind("wire", withPhrase), "phrase", payment{To: "phrase", Cents: small})
	s.approve("phrase", sam)
	boxed, err := s.shipping().Plan(s.ctx, ana, payment{To: "boxed"}, nil)
	require.NoError(s.t, err)
	s.Tickets["boxed"] = boxed.Ticket
}

func checkShown(s *stage) {
	s.start(approval.Options{})
	require.Equal(s.t, "-0\n+100", s.get("previewed").Preview)
	s.apply(s.bind("pay", withPreview("-0\n+100")), "previewed", nil, nil)
	s.apply(s.bind("pay", withPreview("-5\n+105")), "preview changes", nil, approval.ErrStale)
	s.requireRan("previewed")

	guessed := s.get("guessed")
	require.Equal(s.t, "see postgres://app:[secret]@db.example/prod", guessed.Preview)
	require.NotContains(s.t, string(guessed.Arguments)+string(guessed.Plan), "hunter2")
	require.Contains(s.t, guessed.Guessed, "memo")
	revealed, err := s.gate.Reveal(s.ctx, guessed.ID, approval.Review{By: kim})
	require.NoError(s.t, err)
	require.Contains(s.t, revealed, approval.Revealed{Path: "memo", Value: []byte(`"` + memoWithPassword + `"`)})

	private := s.get("private")
	require.True(s.t, private.PlanIsDetails)
	require.JSONEq(s.t, `{"payee":"private"}`, string(private.Plan))
	require.JSONEq(s.t, `"one payment"`, string(private.Brief))
	tip := s.bind("tip", withPrivateEffect)
	s.apply(tip, "private", &approval.CallOptions{WithoutForm: approval.RunUnconfirmed}, approval.ErrPending)
	s.approve("private", sam)
	s.apply(tip, "private", nil, nil)

	require.Error(s.t, s.gate.Approve(s.ctx, s.IDs["phrase"], approval.Review{By: kim}), "kim typed nothing")
	s.approve("phrase", kim)
	s.apply(s.bind("wire", withPhrase), "phrase", nil, nil)
	s.requireRan("private", "phrase")

	_, err = s.shipping().Apply(s.ctx, ana, s.Tickets["boxed"], nil)
	require.ErrorContains(s.t, err, "[secret] was declined")
}
