package approval

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/planapply/planapply/approval/store"
)

const (
	// settleEvery is how soon time's effects are written when nobody reads.
	settleEvery = 10 * time.Second
	tidyEvery   = 10 * time.Minute
)

// upkeep runs until the gate closes. Every replica does the same, harmlessly.
func (g *Gate) upkeep() {
	ctx := g.life
	for round := 1; sleep(ctx, settleEvery); round++ {
		err := errors.Join(g.clock.sync(ctx), g.settleAll(ctx))
		// Soon after the start too, since many servers live for minutes only.
		if round%int(tidyEvery/settleEvery) == 1 {
			_, tidyErr := g.tidy(ctx, g.clock.now().add(-g.opts.Retention))
			err = errors.Join(err, tidyErr, g.flushSuppressed(ctx))
		}
		if err != nil && ctx.Err() == nil {
			g.fault(ctx, "upkeep failed", err)
		}
	}
}

func (g *Gate) settleAll(ctx context.Context) error {
	_, err := g.expire(ctx, math.MaxInt)
	return errors.Join(err, g.lapse(ctx))
}

// expire settles up to the given number of batches of requests that are past
// their deadlines, and returns how many it found.
func (g *Gate) expire(ctx context.Context, most int) (int, error) {
	return g.settleIndexed(ctx, before(g.key.deadlines(), g.clock.now()), most)
}

// lapse settles the running requests whose leases have ended.
func (g *Gate) lapse(ctx context.Context) error {
	_, err := g.settleIndexed(ctx, under(g.key.listing(everyone, StateRunning)), math.MaxInt)
	return err
}

func (g *Gate) settleIndexed(ctx context.Context, r store.Range, most int) (n int, err error) {
	for index, err := range batches(ctx, g.store, r) {
		if err != nil {
			return n, err
		}
		records, err := g.loadIndexed(ctx, index)
		if err != nil {
			return n, err
		}
		for _, r := range records {
			if r == nil {
				continue
			}
			if _, err := g.settle(ctx, r); err != nil && !errors.Is(err, ErrNotFound) || ctx.Err() != nil {
				return n, errors.Join(err, ctx.Err())
			}
			n++
		}
		if most--; most == 0 {
			break
		}
	}
	return n, nil
}

// tidy removes requests that finished by the cutoff, and whatever else has
// outlived its use. It returns the number of requests.
func (g *Gate) tidy(ctx context.Context, cutoff instant) (int, error) {
	n, err := repeat(func() (int, error) {
		n, _, err := g.dropRequests(ctx, cutoff)
		return n, err
	})
	return n, errors.Join(err, g.sweep(ctx, g.key.budgets()), g.dropExpiredRules(ctx), g.dropSubscribers(ctx))
}

// repeat runs a batch until it removes nothing, and returns the sum.
func repeat(batch func() (int, error)) (sum int, err error) {
	for conflicts := 0; conflicts < maxRounds; {
		n, err := batch()
		switch {
		case isConflict(err):
			conflicts++
		case err != nil || n == 0:
			return sum, err
		default:
			sum += n
		}
	}
	return sum, errAgain
}

func (g *Gate) dropExpiredRules(ctx context.Context) error {
	rules, err := g.loadRules(ctx, g.key.rules())
	for _, r := range rules {
		if err == nil && r.expired(g.clock.now()) {
			err = g.store.Write(ctx, store.Delete(r.key))
		}
	}
	return err
}

func (g *Gate) dropSubscribers(ctx context.Context) error {
	for sub, err := range scan(ctx, g.store, under(g.key.subscribers())) {
		if err != nil {
			return err
		}
		if g.clock.now() < instant(sub.N).add(subscriberTTL) {
			continue
		}
		for e, err := range scan(ctx, g.store, under(g.key.outbox(sub.Key[len(g.key.subscribers()):]))) {
			if err == nil {
				err = g.store.Write(ctx, store.Check(sub.Key).If(sub.N), store.Delete(e.Key))
			}
			if err != nil {
				return unlessConflict(err)
			}
		}
		if err := unlessConflict(g.store.Write(ctx, store.Delete(sub.Key).If(sub.N))); err != nil {
			return err
		}
	}
	return nil
}
