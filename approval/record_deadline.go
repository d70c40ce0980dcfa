package approval

import (
	"context"
	"errors"
	"fmt"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// overdue reports whether time alone has ended r's state.
func (r *record) overdue(now kv.Instant) bool {
	if r.State == StateRunning {
		return now >= r.Attempt.Lease
	}
	return r.State.Waiting() && now >= r.Expires
}

// catchUp writes what has become of r with no caller's doing: a deadline or a
// lease that has passed, or a claim that this process abandoned. Readers call
// it first, so that none reports an ending that a racing writer could still
// contradict.
func (s *records) catchUp(ctx context.Context, r *record) (*record, error) {
	for s.beforeAbandonedClaim(r) != nil || r.overdue(s.space.Now()) {
		if r.isBatch() {
			// Its last item may have ended with no call there to notice.
			var err error
			if r, err = s.closeBatch(ctx, r, r.grantByVotes()); err != nil {
				return r, err
			}
		}
		latest, err := s.update(ctx, r, func(ch *change) error {
			if before := s.beforeAbandonedClaim(ch.rec); before != nil {
				ch.undoClaim(before)
			} else if ch.rec.overdue(ch.now) {
				ch.endOverdue()
			}
			return nil
		})
		if err != nil {
			return r, err
		}
		r = latest
	}
	return r, nil
}

// updateCurrent is [records.update] for an edit that must not see an overdue request.
func (s *records) updateCurrent(ctx context.Context, r *record, edit func(*change) error) (*record, error) {
	for {
		var err error
		if r, err = s.catchUp(ctx, r); err != nil {
			return r, err
		}
		overdue := false
		r, err = s.update(ctx, r, func(ch *change) error {
			overdue = ch.rec.overdue(ch.now)
			if overdue {
				return nil
			}
			return edit(ch)
		})
		if err != nil || !overdue {
			return r, err
		}
	}
}

func (ch *change) endOverdue() {
	r := ch.rec
	switch {
	case r.State.Waiting():
		e := ch.finish(StateExpired, r.whyExpired())
		if r.Queued {
			e.audience = everySubscriber
		}
	case r.paused():
		ch.endPause("it asked its caller a question and got no answer")
	default:
		ch.finish(StateUnknown, "the server stopped answering while it ran")
	}
}

// endPause ends a paused request that will not be continued.
func (ch *change) endPause(why string) {
	r := ch.rec
	if !r.Attempt.Retried {
		ch.finish(StateFailed, why)
		return
	}
	// The attempt before the retry may still have worked.
	r.Attempt.Continue = ""
	r.Attempt.Lease = 0
	ch.finish(StateUnknown, why)
}

func (r *record) whyExpired() string {
	switch {
	case !r.Presented, r.State == StatePlanned:
		return fmt.Sprintf("the plan was not applied by %s", r.Expires)
	case r.State == StateApproved:
		return fmt.Sprintf("it was approved but not applied by %s", r.Expires)
	default:
		return fmt.Sprintf("nobody approved it by %s", r.Expires)
	}
}

// catchUpAll catches up every request whose deadline or lease has passed, or
// whose reminder is due.
func (s *records) catchUpAll(ctx context.Context) error {
	_, expireErr := s.catchUpIndexed(ctx, s.pastDeadline(), noLimit)
	return errors.Join(expireErr, s.endLapsedLeases(ctx), s.sendReminders(ctx))
}

// expireSome expires a batch of overdue requests, and reports whether there were any.
func (s *records) expireSome(ctx context.Context) (bool, error) {
	expired, err := s.catchUpIndexed(ctx, s.pastDeadline(), kv.BatchSize)
	return expired > 0, err
}

func (s *records) endLapsedLeases(ctx context.Context) error {
	running := kv.Under(s.space.Keys.Listing(kv.Everyone, string(StateRunning)))
	_, err := s.catchUpIndexed(ctx, running, noLimit)
	return err
}

func (s *records) pastDeadline() store.Range { return kv.UpTo(s.space.Keys.Deadlines(), s.space.Now()) }

const noLimit = -1

// catchUpIndexed catches up the requests of an index, up to limit of them, and
// returns their number.
func (s *records) catchUpIndexed(ctx context.Context, index store.Range, limit int) (int, error) {
	count := 0
	for entries, err := range s.space.Batches(ctx, index) {
		if err != nil {
			return count, err
		}
		found, err := s.loadIndexed(ctx, entries)
		if err != nil {
			return count, err
		}
		for _, r := range found {
			if count == limit || ctx.Err() != nil {
				return count, ctx.Err()
			}
			if r == nil {
				continue
			}
			if _, err := s.catchUp(ctx, r); err != nil && !s.goneOrUnreadable(ctx, err) {
				return count, err
			}
			count++
		}
	}
	return count, nil
}
