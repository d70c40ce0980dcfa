package approval

import (
	"context"
	"errors"
	"time"

	"github.com/planapply/planapply/approval/internal/budget"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/internal/origins"
	"github.com/planapply/planapply/approval/internal/outbox"
)

const (
	// deadlineInterval is how soon a passed deadline is written when nobody reads.
	deadlineInterval = 10 * time.Second
	pruneInterval    = 10 * time.Minute
)

// keepUp does what no caller asks for, until the gate closes. Every replica
// does the same, harmlessly.
func (g *Gate) keepUp() {
	ctx := g.life.open
	const roundsPerPrune = int(pruneInterval / deadlineInterval)
	for round := 0; kv.Sleep(ctx, deadlineInterval); round++ {
		err := errors.Join(g.space.Clock.Sync(ctx), g.records.catchUpAll(ctx), g.origins.writeLosses(ctx))
		// The first round prunes too, since many servers live for minutes only.
		if round%roundsPerPrune == 0 {
			_, pruneErr := g.removeOldData(ctx, g.space.Now().Add(-g.opts.Retention))
			err = errors.Join(err, pruneErr, g.trail.auditSuppressed(ctx))
		}
		if err != nil && ctx.Err() == nil {
			g.report.fault(ctx, "upkeep failed", err)
		}
	}
}

// keepReminding sends reminders more punctually than keepUp would.
func (g *Gate) keepReminding() {
	ctx := g.life.open
	for kv.Sleep(ctx, time.Second) {
		if err := g.records.sendReminders(ctx); err != nil && ctx.Err() == nil {
			g.report.fault(ctx, "sending reminders failed", err)
			kv.Sleep(ctx, deadlineInterval)
		}
	}
}

// removeOldData removes the requests that finished by cutoff, and whatever else
// has outlived its use. It returns the number of requests.
func (g *Gate) removeOldData(ctx context.Context, cutoff kv.Instant) (int, error) {
	requests, err := g.pruner.removeRequests(ctx, cutoff)
	return requests, errors.Join(
		err,
		budget.RemoveOldBuckets(ctx, g.space, g.space.Keys.Budgets()),
		budget.UnlistEmptyAccounts(ctx, g.space),
		g.pruner.removeEndedOnce(ctx),
		g.records.dropEndedFingerprints(ctx),
		g.rules.removeExpired(ctx),
		origins.RemoveEnded(ctx, g.space),
		outbox.RemoveLapsed(ctx, g.space),
	)
}

// PruneOptions configure [Gate.Prune].
type PruneOptions struct {
	// RequestsBefore removes the requests that finished before it. The default
	// is [Options.Retention] ago.
	RequestsBefore time.Time
	// EventsBefore removes the audit events before it. By default all are kept.
	EventsBefore time.Time
	// By is the operator, for the event that records a pruning of events.
	By Principal
}

// Pruned counts what [Gate.Prune] removed.
type Pruned struct {
	Requests int `json:"requests"`
	Events   int `json:"events"`
}

// Prune removes finished requests and, if asked, old audit events, in small
// batches that stall no caller. Waiting, running and unknown requests are never
// removed. A gate prunes requests by itself too. opts may be nil.
func (g *Gate) Prune(ctx context.Context, opts *PruneOptions) (Pruned, error) {
	if opts == nil {
		opts = &PruneOptions{}
	}
	cutoff := g.space.Now().Add(-g.opts.Retention)
	if !opts.RequestsBefore.IsZero() {
		cutoff = kv.InstantOf(opts.RequestsBefore).Add(-1)
	}
	var pruned Pruned
	err := g.records.catchUpAll(ctx)
	if err == nil {
		pruned.Requests, err = g.removeOldData(ctx, cutoff)
	}
	if err == nil && !opts.EventsBefore.IsZero() {
		pruned.Events, err = g.trail.prune(ctx, kv.InstantOf(opts.EventsBefore), opts.By)
	}
	return pruned, g.report.toReaderError(ctx, err)
}
