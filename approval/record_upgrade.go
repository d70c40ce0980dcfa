package approval

import (
	"context"
	"errors"

	"github.com/planapply/planapply/approval/internal/budget"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// upgrade takes format 1 data to format 2. It gives the open and the recent
// requests their intents, and lists the budgets' accounts by tenant. It raises
// the number last, so that an upgrade that is cut short is simply made again.
func (s *records) upgrade(ctx context.Context) error {
	published, err := readSettings(ctx, s.space)
	if err != nil || published.version == 0 || published.Format == storeFormat {
		return err
	}
	keys := s.space.Keys
	// In the order of a request's life, so that one that moves on is still met.
	indexes := []store.Range{
		kv.Under(keys.Deadlines()),
		kv.Under(keys.Listing(kv.Everyone, string(StateRunning))),
		kv.Under(keys.Listing(kv.Everyone, string(StateUnknown))),
		kv.After(keys.Finished(), s.space.Now().Add(-sameWindow)),
	}
	for _, index := range indexes {
		for entries, err := range s.space.Batches(ctx, index) {
			if err != nil {
				return err
			}
			if _, err := kv.Drain(func() (int, error) { return 0, s.addIntents(ctx, entries) }); err != nil {
				return err
			}
		}
	}
	if err := budget.ListAccounts(ctx, s.space); err != nil {
		return err
	}
	raised := published
	raised.Format = storeFormat
	err = s.space.Store.Write(ctx, published.replace(keys, raised))
	if kv.IsConflict(err) {
		return s.upgrade(ctx) // Most likely another replica has just done it.
	}
	return err
}

// addIntents gives an intent to each indexed request that lacks one, in one write.
func (s *records) addIntents(ctx context.Context, index []store.Entry) error {
	var changes []*change
	for _, e := range index {
		r, err := s.load(ctx, kv.IDIn(e))
		if errors.Is(err, ErrNotFound) || s.report.skips(ctx, err) {
			continue
		}
		if err != nil {
			return err
		}
		if r.Intent != "" {
			continue
		}
		intent := r.intentOf(r.body.effect)
		r.body = nil // A batch of bodies could be large.
		ch := s.edit(r)
		ch.rec.Intent = intent
		changes = append(changes, ch)
	}
	if len(changes) == 0 {
		return nil
	}
	return s.commit(ctx, changes...)
}
