package sqlitestore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/planapply/planapply/approval/internal/groupcommit"
	"github.com/planapply/planapply/approval/store"
)

var _ store.Scrubber = (*Store)(nil)

// Scrub implements [store.Scrubber]. It rebuilds the file and empties its log.
// That needs free disk space of twice the file's size, and writers in every
// process wait meanwhile.
//
// SQLite's secure_delete would not do: it knows nothing of what was deleted
// while it was off.
func (s *Store) Scrub(ctx context.Context) error {
	if err := s.usable(ctx); err != nil {
		return wrap(err)
	}
	lockWait, cancel := context.WithTimeout(ctx, groupcommit.Timeout)
	defer cancel()
	err := whileBusy(lockWait, func() error {
		_, err := s.writer.db.ExecContext(ctx, `VACUUM`)
		return err
	})
	if err != nil {
		return wrap(fmt.Errorf("rebuilding the file: %w", err))
	}
	return wrap(s.emptyLog(ctx))
}

// emptyLog copies the log into the file, over the old pages, and cuts both to
// size. It has to wait for whoever still reads those pages.
func (s *Store) emptyLog(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, groupcommit.Timeout)
	defer cancel()
	var busy bool
	checkpoint := func() error {
		var inLog, copied int64
		return s.writer.db.QueryRow(`PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &inLog, &copied)
	}
	for {
		if err := whileBusy(ctx, checkpoint); err != nil || !busy {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(errors.New("another connection is still reading the old pages"), ctx.Err())
		case <-time.After(time.Millisecond):
		}
	}
}
