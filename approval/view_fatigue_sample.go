package approval

import (
	"cmp"
	"context"
	"slices"

	"github.com/planapply/planapply/approval/internal/kv"
)

// The trail is in order of time alone, so one tenant's figures cost a read of
// everyone's events. Requests are listed by tenant, and a record holds its
// forms and votes. So where the trail is long, a sample is taken from records.

const (
	// maxSurveyed is the longest stretch of the trail that is read whole.
	maxSurveyed = 5000
	// sampleSize is how many requests a sample looks at.
	sampleSize = 1000
)

// surveySample adds to s the latest requests in view that f selects. It returns
// how many there were.
func (v View) surveySample(ctx context.Context, f *EventFilter, s *survey) (int, error) {
	selected := Filter{Principal: f.Principal, Tool: f.Tool, Since: f.Since, Until: f.Until}
	latest, err := v.latest(ctx, v.listingFor(&selected), &selected, sampleSize)
	if err != nil {
		return 0, err
	}
	var events []*Event
	for _, r := range latest {
		events = append(events, r.retell()...)
	}
	slices.SortStableFunc(events, func(a, b *Event) int { return a.Time.Compare(b.Time) })
	for _, e := range events {
		s.add(e)
	}
	return len(latest), nil
}

// retell returns the events that a survey counts, as far as r remembers them.
// It has lost a vote that was replaced or dropped.
func (r *record) retell() []*Event {
	var events []*Event
	add := func(kind EventKind, at kv.Instant) *Event {
		e := r.event(kind)
		e.Time = at.Time()
		e.State = StatePending // No event may close the request before its last.
		events = append(events, e)
		return e
	}
	add(EventPlanned, r.Created)
	for _, f := range r.Forms {
		add(EventPrompted, f.Shown)
	}
	if r.Queued {
		add(EventQueued, r.Asked)
	}
	if r.Grant.Via == ViaClientPrompt {
		add(EventRunning, cmp.Or(r.Attempt.Started, r.Finished))
	}
	for i, b := range r.Ballots {
		cast := kv.InstantOf(b.Time)
		kind := EventVoted
		switch {
		case b.Decision == DecisionReject:
			kind = EventRejected
		case i == len(r.Ballots)-1 && r.approved():
			kind = EventApproved
		}
		e := add(kind, cast)
		e.Decision = b.Decision
		e.Together = b.Together
		e.By = []string{b.By.ID}
		e.Took = max(0, cast.Sub(r.askedFor(b)))
	}
	return events
}

// askedFor returns when the question that b answers was put.
func (r *record) askedFor(b ballot) kv.Instant {
	asked := cmp.Or(r.Asked, r.Created)
	for _, f := range r.Forms {
		if b.Via == ViaForm && f.Spent && f.Shown <= kv.InstantOf(b.Time) {
			asked = f.Shown
		}
	}
	return asked
}
