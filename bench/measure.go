package main

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A side is one way to do a piece of work. caller numbers the goroutine.
type side func(caller int) error

// A row is one ratio: the time of the work over the time of what it is beside.
type row struct {
	work, beside     string
	ours, theirs     time.Duration
	ratio, low, high float64 // The median of the turns' ratios, and their quartiles.
	target           float64 // The most that ratio should be; 0 if there is none.
	// amounts take the place of the times and the quartiles, in a row of memory.
	amounts string
}

func (r row) String() string {
	s := fmt.Sprintf("%s\n    %v beside %v for %s: %.2f times (quartiles %.2f to %.2f)",
		r.work, round(r.ours), round(r.theirs), r.beside, r.ratio, r.low, r.high)
	if r.amounts != "" {
		s = fmt.Sprintf("%s\n    %s for %s: %.2f times", r.work, r.amounts, r.beside, r.ratio)
	}
	switch {
	case r.target == 0:
		return s
	case r.ratio <= r.target:
		return fmt.Sprintf("%s; target %.2f, met", s, r.target)
	}
	return fmt.Sprintf("%s; target %.2f, MISSED", s, r.target)
}

func round(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

// compare measures two sides in turns, after one that warms them up.
func (c config) compare(r row, callers int, ours, theirs side) error {
	var times [2][]time.Duration
	var ratios []float64
	sides := [2]side{ours, theirs}
	for turn := range c.turns + 1 {
		var took [2]time.Duration
		for i := range sides {
			i ^= turn % 2 // Neither side always goes first.
			var err error
			if took[i], err = each(sides[i], callers, c.turn); err != nil {
				return fmt.Errorf("%s: %w", r.work, err)
			}
		}
		if turn > 0 {
			times[0], times[1] = append(times[0], took[0]), append(times[1], took[1])
			ratios = append(ratios, float64(took[0])/float64(took[1]))
		}
	}
	slices.Sort(times[0])
	slices.Sort(times[1])
	slices.Sort(ratios)
	n := len(ratios)
	r.ours, r.theirs = times[0][n/2], times[1][n/2]
	r.ratio, r.low, r.high = ratios[n/2], ratios[n/4], ratios[n*3/4]
	c.print(r)
	return nil
}

// each repeats work on every caller for d, and returns the time per call.
func each(work side, callers int, d time.Duration) (time.Duration, error) {
	var stop atomic.Bool
	var calls atomic.Int64
	var wg sync.WaitGroup
	errs := make([]error, callers)
	start := time.Now()
	defer time.AfterFunc(d, func() { stop.Store(true) }).Stop()
	for caller := range callers {
		wg.Go(func() {
			n := int64(0)
			for ; errs[caller] == nil && (n == 0 || !stop.Load()); n++ {
				errs[caller] = work(caller)
			}
			calls.Add(n)
		})
	}
	wg.Wait()
	return time.Since(start) / time.Duration(calls.Load()), errors.Join(errs...)
}
