//go:build unix

package process

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/planapply/planapply/approval"
)

func TestABatchGoesOnAfterItsServerIsKilled(t *testing.T) {
	onEachStore(t, func(t *testing.T, c config) {
		const count, killedIn = 30, 14
		var batch []payment
		for i := range count {
			batch = append(batch, payment{Name: fmt.Sprint("item", i), Cents: 1})
		}
		first := c.start(t)
		plan := first.must(command{Verb: "plan batch", Batch: batch})
		first.must(command{Verb: "approve", Request: plan.Request})
		first.send(command{Verb: "apply batch", Ticket: plan.Ticket, HaltAt: duringEffect, HaltIn: batch[killedIn].Name}).halted()
		first.kill()

		c.Ahead = 2 * lease
		second := c.start(t)
		want := make([]approval.Code, count)
		want[killedIn] = approval.ErrUnknown
		for range 2 {
			assert.Equal(t, want, second.must(command{Verb: "apply batch", Ticket: plan.Ticket}).Items)
		}
		effects := c.effects(t)
		for _, p := range batch {
			assert.Equal(t, 1, effects["begin "+p.Name], p.Name)
		}
		requireBooks(t, c.inspect(t), count)
	})
}
