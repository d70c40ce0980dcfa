package main

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// onceAnOrder makes every refund of the shop the same thing, whatever its note.
func (s *shop) onceAnOrder() {
	s.op = approval.Bind(s.gate, approval.Action[order, order, string]{
		Name: "refund", Once: time.Hour,
		Plan: func(_ context.Context, _ approval.Call, o order) (order, error) { return o, nil },
		Describe: func(o order) approval.Impact {
			return approval.Impact{Summary: o.Note, Key: "A-1", Amounts: approval.Amounts{"cents": 1}}
		},
		Apply: func(context.Context, approval.Call, order) (string, error) { return "done", nil },
	})
}

func TestAnApprovalCoversOnlyTheRepeatThatWasShown(t *testing.T) {
	u, s := newDesk(t)
	sh := newShop(t, s, "shop")
	sh.onceAnOrder()
	first := sh.queue(ana, order{Note: "first"})
	second := sh.queue(ana, order{Note: "second"})
	third := sh.queue(ana, order{Note: "third"})

	p := u.terminal("approve", second)
	assert.NotContains(t, p.after("[y/N] ", ""), "Repeat")
	u.ok("approve", first, "--yes")
	require.NoError(t, sh.run(ana, order{Note: "first"}))
	p.after("", "y\r")
	p.after("did not count", "")
	p.exits(4)
	require.Equal(t, approval.StatePending, sh.state(second))

	assert.Contains(t, u.ok("list"), "[repeats "+first[:8]+"] second")
	assert.Contains(t, u.ok("approve", second, "--yes"), "the same as request "+first+", which was applied")
	require.Equal(t, approval.StateApproved, sh.state(second))

	const prompt = "then Enter: "
	p = u.terminal("watch")
	assert.Contains(t, p.after(prompt, ""), first)
	require.NoError(t, sh.run(ana, order{Note: "second"}))
	p.after("", "a\r")
	again := p.after(prompt, "a\r")
	assert.Contains(t, again, "Not recorded")
	assert.Contains(t, again, second)
	p.after("go on.", "\x03")
	assert.Equal(t, approval.StateApproved, sh.state(third))
}
