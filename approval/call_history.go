package approval

import (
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

// A decisionHistory is how people lately decided requests with the same
// arguments as one, or the same effect.
type decisionHistory struct {
	// last is applied or rejected, or empty if there is none.
	last   State
	lastAt kv.Instant
	// quietUntil, if it is not 0, is when someone may next be asked.
	quietUntil kv.Instant
}

func (c *call) readHistory(ctx context.Context) (decisionHistory, error) {
	var history decisionHistory
	for _, prefix := range c.rec.decisionPrefixes(c.g.space.Keys) {
		if err := c.addDecisions(ctx, prefix, &history); err != nil {
			return decisionHistory{}, err
		}
	}
	return history, nil
}

func (c *call) addDecisions(ctx context.Context, prefix string, history *decisionHistory) error {
	newestFirst := kv.After(prefix, c.g.space.Now().Add(-nagWindow))
	newestFirst.Reverse = true
	rejections := 0
	for e, err := range c.g.space.Scan(ctx, newestFirst) {
		if err != nil {
			return err
		}
		decided := kv.InstantIn(e.Key[len(prefix):])
		if decided > history.lastAt {
			history.last = State(e.Value)
			history.lastAt = decided
		}
		if State(e.Value) == StateRejected {
			rejections++
		}
		if rejections == maxRejections {
			history.quietUntil = max(history.quietUntil, decided.Add(nagWindow))
			break
		}
	}
	return nil
}

// countRejections returns how many of the caller's requests for the action were
// rejected in the last hour, whatever their arguments, up to [kv.BatchSize].
func (c *call) countRejections(ctx context.Context) (int, error) {
	lastHour := kv.After(c.rec.rejectionsPrefix(c.g.space.Keys), c.g.space.Now().Add(-time.Hour))
	entries, err := c.g.space.Store.Scan(ctx, lastHour)
	return len(entries), err
}
