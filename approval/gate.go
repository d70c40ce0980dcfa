package approval

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/planapply/planapply/approval/internal/auditlog"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/offered"
	"github.com/planapply/planapply/ticket"
)

// A Gate holds one server's requests, rules, budgets and audit trail. It is
// safe for concurrent use, and any number of processes can share its store.
type Gate struct {
	opts Options
	ring *ticket.Ring
	life *lifetime
	// adoptedPolicy is what the server last published of its policy file, for a
	// gate that attaches or inherits.
	adoptedPolicy atomic.Pointer[policySettings]
	// actions is what Bind and the adapters have said of the gate's actions.
	actions offered.Actions

	// The gate's parts. Each uses only those above it, and none knows the Gate.
	space     *kv.Space
	report    *reporter
	trail     *trail
	records   *records
	reviewers *reviewers
	rules     *ruleBook
	pruner    *pruner
	origins   originLog
}

// New returns a gate. With nil opts it keeps requests in memory, under a
// generated key. ctx bounds only the set-up.
//
// Unless it attaches, a gate upgrades data that an earlier release stored. See [Upgrade].
func New(ctx context.Context, opts *Options) (*Gate, error) {
	g, err := assemble(ctx, opts)
	if err != nil {
		return nil, fmt.Errorf("approval: %w", err)
	}
	if err := g.register(ctx); err != nil {
		return nil, fmt.Errorf("approval: server %q: %w", g.opts.Name, err)
	}
	if !g.opts.Attach {
		if err := g.origins.open(g.ring, g.records); err != nil {
			return nil, fmt.Errorf("approval: %w", err)
		}
		g.life.work.Go(g.keepUp)
	}
	g.followPolicy(ctx)
	if g.opts.RemindAfter > 0 {
		g.life.work.Go(g.keepReminding)
	}
	return g, nil
}

// assemble puts a gate's parts together. It reads only the store's clock.
func assemble(ctx context.Context, given *Options) (*Gate, error) {
	if given == nil {
		given = &Options{}
	}
	opts, err := given.resolve()
	if err != nil {
		return nil, err
	}
	space := &kv.Space{Store: opts.Store, Keys: kv.NewKeys(opts.Name)}
	if space.Store == nil {
		space.Store = store.NewMemory(nil)
	}
	space.Clock, err = kv.NewClock(ctx, space.Store, opts.Now)
	if err != nil {
		return nil, fmt.Errorf("reading the store's clock: %w", err)
	}
	eventLevel := slog.LevelInfo
	if given.Logger == nil {
		eventLevel = slog.LevelDebug
	}

	g := &Gate{opts: opts, ring: opts.Keys, life: newLifetime(), space: space}
	g.report = newReporter(opts, eventLevel)
	g.trail = &trail{server: opts.Name, space: space, log: auditlog.New(space), report: g.report}
	g.trail.refusals.limit = opts.Limits.RefusalEvents
	g.records = &records{space: space, trail: g.trail, report: g.report, maxOpen: opts.Limits.OpenRequests, remindAfter: opts.RemindAfter}
	g.reviewers = &reviewers{server: opts.Name, canReview: opts.CanReview, records: g.records, report: g.report}
	g.rules = &ruleBook{server: opts.Name, space: space, reviewers: g.reviewers, report: g.report}
	g.pruner = &pruner{space: space, log: g.trail.log}
	g.trail.afterWrite = g.pruner.makeRoom
	return g, nil
}

// Close refuses new calls, stops subscriptions and workers, and waits until
// each running effect has ended or reached its timeout. It leaves the store open.
func (g *Gate) Close() error { return g.Shutdown(context.Background()) }

// Shutdown is [Gate.Close] with a deadline. When ctx ends, effects that still
// run are cancelled and left unknown, and it returns ctx's error within a second.
func (g *Gate) Shutdown(ctx context.Context) error {
	if err := g.life.closeBy(ctx); err != nil {
		return err
	}
	ctx, cancel := kv.Detach(ctx)
	defer cancel()
	return errors.Join(g.origins.writeLosses(ctx), g.trail.auditSuppressed(context.Background()))
}

// Options returns the gate's options with their defaults, for adapters and
// tools. Keys is the ring in use, and Now the gate's clock. Store is nil if
// none was given.
func (g *Gate) Options() Options {
	o := g.opts
	o.Budgets = slices.Clone(o.Budgets)
	o.Reviewers = maps.Clone(o.Reviewers)
	o.Keys = g.ring
	o.Now = g.space.Clock.Time
	return o
}
