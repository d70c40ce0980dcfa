package approval

import (
	"context"

	"github.com/planapply/planapply/approval/internal/kv"
)

// sendReminders writes a reminder for each queued request that has waited for
// Options.RemindAfter.
func (s *records) sendReminders(ctx context.Context) error {
	for entries, err := range s.space.Batches(ctx, kv.UpTo(s.space.Keys.Reminders(), s.space.Now())) {
		if err != nil {
			return err
		}
		due, err := s.loadIndexed(ctx, entries)
		if err != nil {
			return err
		}
		for _, r := range due {
			if r == nil {
				continue
			}
			if _, err := s.updateCurrent(ctx, r, remind); err != nil && !s.goneOrUnreadable(ctx, err) {
				return err
			}
		}
	}
	return nil
}

func remind(ch *change) error {
	r := ch.rec
	if r.State != StatePending || r.RemindAt == 0 || ch.now < r.RemindAt {
		return nil
	}
	r.RemindAt = 0
	e := ch.log(EventReminder)
	e.Reason = r.Need.why()
	e.audience = thoseWhoAsk
	return nil
}
