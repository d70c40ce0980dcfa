package approval_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/risk"
)

func TestSeveralRequestsAreOneDecision(t *testing.T) {
	s := newShop(t)
	op := s.op()
	critical := s.op(func(a *refundAction) {
		a.Name = "delete_database"
		a.Describe = func(refund) approval.Impact {
			return approval.Impact{Summary: "Everything", Risk: risk.Facts{Records: 1_000_000}}
		}
	})
	var picks []approval.Pick
	for _, p := range []approval.Plan[refund]{
		s.pending(op, refundArgs{"A", 500}), s.pending(op, refundArgs{"B", 500}), s.pending(op, refundArgs{"C", 500}),
		s.pending(s.op(verdict(approval.Ask("grave").Typing("go"))), refundArgs{"D", 500}),
		s.pending(critical, refundArgs{"E", 500}),
	} {
		picks = append(picks, approval.Pick{RequestID: p.RequestID, Digest: s.get(p.RequestID).Digest})
	}
	s.advance(time.Minute)
	repeat := s.get(s.pending(op, refundArgs{"A", 500}).RequestID)
	picks = append(picks, approval.Pick{RequestID: repeat.ID, Digest: repeat.Digest})
	picks[2].Digest = picks[1].Digest

	for _, wrong := range [][]approval.Pick{nil, {picks[0], picks[0]}, {picks[0], {RequestID: picks[1].RequestID}}} {
		_, err := s.gate.DecideTogether(s.ctx, approval.DecisionApprove, wrong, approval.Review{By: sam})
		require.ErrorIs(t, err, approval.ErrInvalidArguments)
	}
	results, err := s.gate.DecideTogether(s.ctx, approval.DecisionApprove, picks, approval.Review{By: sam, Phrase: "go", Repeats: picks[0].RequestID})
	require.NoError(t, err)
	for i, want := range []error{nil, nil, approval.ErrStale, approval.ErrForbidden, approval.ErrForbidden, approval.ErrForbidden} {
		require.ErrorIs(t, results[i], want, i)
		assert.Equal(t, want == nil, s.get(picks[i].RequestID).State == approval.StateApproved, i)
	}

	var marks []approval.Together
	for _, e := range s.events(nil) {
		if e.Kind == approval.EventApproved {
			marks = append(marks, *e.Together)
		}
	}
	require.Len(t, marks, 2)
	assert.Equal(t, marks[0], marks[1])

	fatigue, err := s.gate.AsOperator().Fatigue(s.ctx, nil)
	require.NoError(t, err)
	assert.Equal(t, approval.Tally{Name: "sam", Asked: 2, Approved: 2, DecisionsTogether: 1, VotesTogether: 2}, fatigue.Requests.ByReviewer[0])
	assert.Equal(t, 1, fatigue.ByReviewer[0].Prompts)
	assert.InDelta(t, 1, fatigue.Overall.ApprovalRate, 0)
	assert.Contains(t, fatigue.Histogram, approval.Bucket{From: time.Minute, Decisions: 1})
}
