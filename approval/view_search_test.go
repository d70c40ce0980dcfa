package approval_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/risk"
)

func (s *shop) queueAs(who approval.Principal, op *refundOp, order string) string {
	s.t.Helper()
	s.advance(time.Second)
	return s.refused(approval.ErrPending)(op.Run(s.ctx, who, refundArgs{order, 500}, nil)).RequestID
}

func (s *shop) page(v approval.View, f approval.Filter) (approval.Page, []string) {
	s.t.Helper()
	page, err := v.List(s.ctx, &f)
	require.NoError(s.t, err)
	var ids []string
	for _, r := range page.Requests {
		ids = append(ids, r.ID)
	}
	return page, ids
}

// rewrite edits every stored entry whose key has part in it.
func (s *shop) rewrite(part string, edit func(store.Entry) []store.Op) {
	entries, err := s.store.Scan(s.ctx, store.Range{From: " ", To: "~", Limit: 1 << 20})
	require.NoError(s.t, err)
	for _, e := range entries {
		if strings.Contains(e.Key, part) {
			require.NoError(s.t, s.store.Write(s.ctx, edit(e)...))
		}
	}
}

func TestSearchAndCountAgree(t *testing.T) {
	s := newShop(t)
	op := s.op()
	erase := s.op(func(a *refundAction) { a.Name = "delete_order" })
	start := s.time()
	zoe := s.queueAs(approval.Principal{ID: "Zoë"}, op, "ÉCLAIR-7")
	first := s.queueAs(ana, op, "A-100")
	second := s.queueAs(bob, erase, "A-101")
	s.queueAs(approval.Principal{ID: "ana", Tenant: "other"}, op, "A-100")
	view := s.gate.AsReviewer(sam)

	check := func() {
		for _, c := range []struct {
			filter approval.Filter
			want   []string
		}{
			{approval.Filter{}, []string{second, first, zoe}},
			{approval.Filter{Search: " a-10 "}, []string{second, first}},
			{approval.Filter{Search: "BOB refund"}, []string{second}},
			{approval.Filter{Search: "order:a-100"}, []string{first}},
			{approval.Filter{Search: "ZOË éclair"}, []string{zoe}},
			{approval.Filter{Search: "pending"}, nil},
			{approval.Filter{Search: "a-10", Tool: "refund"}, []string{first}},
			{approval.Filter{Risk: s.get(second).Risk.Level, Search: "101"}, []string{second}},
			{approval.Filter{Risk: risk.Low}, nil},
			{approval.Filter{Since: start.Add(2 * time.Second), Until: start.Add(3 * time.Second)}, []string{first}},
		} {
			for _, state := range []approval.State{approval.StatePending, ""} {
				c.filter.State = state
				_, ids := s.page(view, c.filter)
				assert.Equal(t, c.want, ids, "%+v", c.filter)
				n, complete, err := view.Count(s.ctx, &c.filter)
				require.NoError(t, err)
				assert.True(t, complete)
				assert.Equal(t, len(c.want), n, "%+v", c.filter)
			}
		}
	}
	check()
	// The first release's listings hold only the state.
	s.rewrite("/pending/", func(e store.Entry) []store.Op { return []store.Op{store.Put(e.Key, 1, []byte("pending"))} })
	check()

	s.queueAs(ana, op, "A-102")
	s.advance(25 * time.Hour)
	n, _, err := view.Count(s.ctx, &approval.Filter{State: approval.StatePending})
	require.NoError(t, err)
	assert.Zero(t, n, "what has run out of time is not waiting")
}

func TestPagingBothWays(t *testing.T) {
	s := newShop(t)
	op := s.op()
	var all []string
	for i := range 10 {
		all = append(all, s.queueAs(ana, op, fmt.Sprint(i)))
	}
	for _, oldestFirst := range []bool{true, false} {
		f := approval.Filter{State: approval.StatePending, OldestFirst: oldestFirst, Limit: 4}
		turn := func(cursor string, want []string) approval.Page {
			f.Cursor = cursor
			page, ids := s.page(s.gate.AsOperator(), f)
			assert.Equal(t, want, ids)
			return page
		}
		page := turn("", all[:4])
		assert.Empty(t, page.Previous)
		page = turn(turn(page.Next, all[4:8]).Next, all[8:])
		assert.Empty(t, page.Next)
		page = turn(turn(page.Previous, all[4:8]).Previous, all[:4])
		assert.Empty(t, page.Previous)
		turn(page.Next, all[4:8])
		slices.Reverse(all)
	}
}

func TestAWalkPassesWhatIsHiddenAndStopsWhereNothingMatches(t *testing.T) {
	s := newShop(t, func(o *approval.Options) {
		o.CanReview = func(_ context.Context, _ approval.Principal, r approval.Request) (bool, error) {
			return r.Principal.ID == "ana", nil
		}
	})
	op := s.op()
	hidden := s.queueAs(bob, op, "B-1")
	mine := s.queueAs(ana, op, "A-1")
	// The same request is listed many times over, which is quicker than making that many.
	s.rewrite("/i/*/pending/", func(e store.Entry) []store.Op {
		ops := []store.Op{store.Check(e.Key)}
		if strings.HasSuffix(e.Key, hidden) {
			listing := e.Key[:strings.LastIndexByte(e.Key, '/')+1]
			for i := range 20_100 {
				ops = append(ops, store.Put(fmt.Sprintf("%s%016x%s", listing, i+1, hidden), 1, e.Value))
			}
		}
		return ops
	})
	view := s.gate.AsReviewer(sam)
	f := approval.Filter{State: approval.StatePending, OldestFirst: true}
	page, ids := s.page(view, f)
	assert.Equal(t, []string{mine}, ids)
	assert.False(t, page.Incomplete)

	f.Search = "A-1"
	page, ids = s.page(view, f)
	assert.Empty(t, ids)
	assert.True(t, page.Incomplete)
	f.Cursor = page.Next
	_, ids = s.page(view, f)
	assert.Equal(t, []string{mine}, ids)

	n, complete, err := s.gate.AsOperator().Count(s.ctx, &approval.Filter{State: approval.StatePending})
	require.NoError(t, err)
	assert.Equal(t, 1000, n)
	assert.False(t, complete)
}

func TestAnUnchangedInboxReadsNoPlanAgain(t *testing.T) {
	s := newShop(t)
	s.setCard(strings.Repeat("4", 100_000))
	op := s.op(func(a *refundAction) {
		a.Describe = func(r refund) approval.Impact {
			return approval.Impact{Summary: r.Order, Details: map[string]string{"order": r.Order}}
		}
		a.Preview = func(context.Context, approval.Call, refund) (string, error) { return "a diff", nil }
	})
	for i := range 5 {
		s.queueAs(ana, op, fmt.Sprint(i))
	}
	var revoked atomic.Bool
	gate, read := s.metered(func(o *approval.Options) {
		o.CanReview = func(_ context.Context, _ approval.Principal, r approval.Request) (bool, error) {
			assert.Equal(t, s.get(r.ID), r, "the hook is shown the whole request")
			return !revoked.Load(), nil
		}
	})
	view := gate.AsReviewer(sam)
	pending := approval.Filter{State: approval.StatePending}
	s.page(view, pending)
	read.bytes.Store(0)
	page, ids := s.page(view, pending)
	require.Len(t, ids, 5)
	assert.Empty(t, page.Requests[0].Plan)
	assert.Less(t, read.bytes.Load(), int64(20_000))

	revision := func() string {
		text, err := view.Revision(s.ctx)
		require.NoError(t, err)
		return text
	}
	before := revision()
	s.ok(s.op().Run(s.ctx, ana, small, nil))
	assert.Equal(t, before, revision(), "a call that needs nobody changes no inbox")
	s.approve(ids[2], sam)
	assert.NotEqual(t, before, revision())

	revoked.Store(true)
	_, ids = s.page(view, pending)
	assert.Empty(t, ids, "the hook's answer is not kept")
}
