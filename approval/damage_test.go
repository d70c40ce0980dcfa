package approval_test

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
)

// A damage is what becomes of an entry's value.
type damage func(value []byte) []byte

func replacedBy(text string) damage { return func([]byte) []byte { return []byte(text) } }

func cutInHalf(value []byte) []byte { return value[:len(value)/2] }

func withText(old, replacement string) damage {
	return func(value []byte) []byte { return bytes.Replace(value, []byte(old), []byte(replacement), 1) }
}

// spoil damages the first entry under a prefix, and returns its key.
func (s *shop) spoil(prefix string, d damage) string {
	s.t.Helper()
	e := s.entries(prefix)[0]
	spoilt := d(e.Value)
	require.NotEqual(s.t, e.Value, spoilt)
	require.NoError(s.t, s.store.Write(s.ctx, store.Put(e.Key, e.N, spoilt)))
	return e.Key
}

func loggingErrorsTo(log *bytes.Buffer) func(*approval.Options) {
	return func(o *approval.Options) {
		o.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelError}))
	}
}

// watched returns the ids that Watch yields within a second.
func (s *shop) watched(v approval.View) []string {
	ctx, cancel := context.WithTimeout(s.ctx, time.Second)
	defer cancel()
	var ids []string
	for r, err := range v.Watch(ctx, nil) {
		require.NoError(s.t, err)
		ids = append(ids, r.ID)
	}
	return ids
}

func TestADamagedRequestStopsNoOther(t *testing.T) {
	cases := map[string]struct {
		entry  string // After the request's key.
		damage damage
	}{
		"a record cut short":   {"", cutInHalf},
		"an empty record":      {"", replacedBy("")},
		"a record of null":     {"", replacedBy("null")},
		"a wrong type":         {"", withText(`"created":`, `"created":"x","was":`)},
		"an unknown state":     {"", withText(`"state":"`, `"state":"half-`)},
		"an unknown feature":   {"", withText(`"state":`, `"features":["second_factor"],"state":`)},
		"a body cut short":     {"/b", cutInHalf},
		"a body that is other": {"/b", withText("500", "900")},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			var log bytes.Buffer
			anyReviewer := func(o *approval.Options) {
				o.CanReview = func(context.Context, approval.Principal, approval.Request) (bool, error) { return true, nil }
			}
			bubble(t, func(t *testing.T, s *shop) {
				op := s.op()
				// requests makes a pending, an approved and an applied request.
				requests := func(order string) []approval.Plan[refund] {
					pending := s.pending(op, refundArgs{order + "1", 500})
					approved := s.pending(op, refundArgs{order + "2", 500})
					s.approve(approved.RequestID, sam)
					applied := s.plan(op, refundArgs{order + "3", 500})
					s.ok(op.Apply(s.ctx, ana, applied.Ticket, answering(yes, nil)))
					return []approval.Plan[refund]{pending, approved, applied}
				}
				damaged := requests("damaged")
				sound := requests("sound")
				var key string
				for _, p := range damaged {
					key = s.spoil("r/"+p.RequestID+c.entry, c.damage)
				}
				reviewer := s.gate.AsReviewer(sam)

				assert.Equal(t, []string{sound[2].RequestID, sound[1].RequestID, sound[0].RequestID}, s.list(reviewer, nil))
				assert.Equal(t, []string{sound[0].RequestID}, s.watched(reviewer))
				s.list(reviewer, nil)
				assert.Equal(t, 1, strings.Count(log.String(), key), "it is logged once")
				for _, p := range damaged {
					e := s.refused(approval.ErrUnavailable)(op.Apply(s.ctx, ana, p.Ticket, answering(yes, nil)))
					assert.Equal(t, approval.RanMaybe, e.Ran)
					assert.ErrorIs(t, s.gate.Approve(s.ctx, p.RequestID, approval.Review{By: kim}), approval.ErrUnavailable)
				}

				working, stop := context.WithTimeout(s.ctx, time.Second)
				defer stop()
				op.Work(working, nil)
				assert.Equal(t, approval.StateApplied, s.get(sound[1].RequestID).State)
				s.ran(3)

				time.Sleep(2 * time.Minute)
				assert.Contains(t, s.kinds(sound[0].RequestID), approval.EventExpired, "with no reader")
				_, err := s.gate.Prune(s.ctx, &approval.PruneOptions{RequestsBefore: time.Now()})
				require.NoError(t, err)
				assert.Empty(t, s.list(s.gate.AsOperator(), nil))
				_, err = s.gate.AsOperator().Get(s.ctx, damaged[2].RequestID)
				assert.ErrorIs(t, err, approval.ErrNotFound, "a finished one is pruned, damaged or not")
			}, anyReviewer, loggingErrorsTo(&log), func(o *approval.Options) { o.ApprovalTTL = time.Minute })
		})
	}
}

func TestADamagedRuleApprovesNothingAndHidesNoOther(t *testing.T) {
	for name, d := range map[string]damage{"cut short": cutInHalf, "a list": replacedBy("[]"), "null": replacedBy("null")} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.addRule(sam, "update_*", nil)
			s.spoil("g/", d)
			sound := s.addRule(sam, "set_*", nil)

			s.refused(approval.ErrPending)(s.op(hookless("update_order")).Run(s.ctx, ana, small, nil))
			s.ok(s.op(hookless("set_order")).Run(s.ctx, ana, small, nil))
			rules, err := s.gate.AsOperator().Rules(s.ctx)
			require.NoError(t, err)
			require.NotEmpty(t, rules)
			assert.Equal(t, sound.ID, rules[len(rules)-1].ID)
			_, err = s.gate.Prune(s.ctx, nil)
			assert.NoError(t, err)
			assert.NoError(t, s.gate.RevokeRule(s.ctx, sound.ID, sam))
		})
	}
}

func TestADamagedEventIsLeftOutReportedAndPruned(t *testing.T) {
	cases := map[string]damage{
		"its facts": withText(`"kind":`, `"kind"`),
		"its text":  withText(`"salt":`, `"salt"`),
		"all of it": replacedBy("\x00\xff"),
	}
	for name, d := range cases {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			id := s.ok(s.op().Run(s.ctx, ana, small, nil)).RequestID
			s.spoil("e/", d)

			rest := []approval.EventKind{approval.EventRunning, approval.EventApplied}
			assert.Equal(t, rest, s.kinds(""))
			assert.Equal(t, rest, s.kinds(id))
			assert.NotEmpty(t, s.verify("").Problems)

			s.advance(time.Minute)
			pruned, err := s.gate.Prune(s.ctx, &approval.PruneOptions{EventsBefore: s.time()})
			require.NoError(t, err)
			assert.Equal(t, 3, pruned.Events)
			assert.Empty(t, s.verify("").Problems)
		})
	}
}
