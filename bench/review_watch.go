package main

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
)

// A timedStore adds up how long its reads take.
type timedStore struct {
	store.Store
	busy atomic.Int64
}

func (s *timedStore) add(start time.Time) { s.busy.Add(int64(time.Since(start))) }

func (s *timedStore) Get(ctx context.Context, keys ...string) ([]store.Entry, error) {
	defer s.add(time.Now())
	return s.Store.Get(ctx, keys...)
}

func (s *timedStore) Scan(ctx context.Context, r store.Range) ([]store.Entry, error) {
	defer s.add(time.Now())
	return s.Store.Scan(ctx, r)
}

// idleWatch measures how much of each second a Watch spends reading the store,
// once it has yielded every pending request. It is one long turn, so it has no quartiles.
func idleWatch(ctx context.Context, c config, gates pair[*approval.Gate], where string) error {
	const atLeastOnePoll = 300 * time.Millisecond
	idle := atLeastOnePoll + time.Duration(c.turns)*c.turn
	large, largeErr := busyWhileIdle(ctx, gates.large.Options().Store, (c.stored+9)/10, idle)
	small, smallErr := busyWhileIdle(ctx, gates.small.Options().Store, 100, idle)
	if err := errors.Join(largeErr, smallErr); err != nil {
		return err
	}
	ratio := float64(large) / float64(small)
	c.print(row{work: "a second of an idle Watch" + where, beside: "1000", ours: large, theirs: small, ratio: ratio, low: ratio, high: ratio, target: 3})
	return nil
}

func busyWhileIdle(ctx context.Context, s store.Store, pending int, idle time.Duration) (perSecond time.Duration, err error) {
	timed := &timedStore{Store: s}
	gate, err := approval.New(ctx, &approval.Options{Store: timed, Attach: true})
	if err != nil {
		return 0, err
	}
	defer gate.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var start time.Time
	for _, err := range gate.AsOperator().Watch(ctx, nil) {
		if err != nil {
			return 0, err
		}
		pending--
		if pending == 0 {
			timed.busy.Store(0)
			start = time.Now()
			go stopAfterReading(timed, idle, stop)
		}
	}
	return time.Duration(float64(timed.busy.Load()) / time.Since(start).Seconds()), nil
}

// stopAfterReading waits for idle, and on a busy machine for as long again as it takes to see a read.
func stopAfterReading(timed *timedStore, idle time.Duration, stop func()) {
	time.Sleep(idle)
	for timed.busy.Load() == 0 {
		time.Sleep(idle)
	}
	stop()
}
