package approval

import (
	"cmp"
	"context"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
)

// After maxRejections of a call within nagWindow, nobody is asked about it
// until the earlier of them is that old. It keeps a model from nagging a person
// into a yes.
const (
	maxRejections = 2
	nagWindow     = 10 * time.Minute
)

// A decisionHistory is how people lately decided calls identical to a request's.
type decisionHistory struct {
	// last is applied or rejected, or empty if there is none.
	last State
	// quietUntil, if it is not 0, is when someone may next be asked.
	quietUntil kv.Instant
}

func (c *call) readHistory(ctx context.Context) (decisionHistory, error) {
	prefix := c.g.space.Keys.Decisions(c.rec.Call)
	newestFirst := kv.After(prefix, c.g.space.Now().Add(-nagWindow))
	newestFirst.Reverse = true
	var history decisionHistory
	rejections := 0
	for e, err := range c.g.space.Scan(ctx, newestFirst) {
		if err != nil {
			return decisionHistory{}, err
		}
		history.last = cmp.Or(history.last, State(e.Value))
		if State(e.Value) == StateRejected {
			rejections++
		}
		if rejections == maxRejections {
			history.quietUntil = kv.InstantIn(e.Key[len(prefix):]).Add(nagWindow)
			break
		}
	}
	return history, nil
}
