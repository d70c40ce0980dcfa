package approval

import (
	"context"
	"errors"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/pinshelf"
	"github.com/planapply/planapply/internal/safetext"
)

// A pinShelf stores a proxy's pins, which mean nothing to the engine, and audits each change.
type pinShelf struct{ trail *trail }

func (s pinShelf) checkFormat(ctx context.Context) error {
	format, err := s.trail.currentFormat(ctx)
	if err == nil && format < storeFormat {
		return errors.New(`the data of server "` + s.trail.server + `" has format 1, which holds no pins. Stop its old replicas and run "planapply migrate"`)
	}
	return err
}

// Read implements [pinshelf.Shelf].
func (s pinShelf) Read(ctx context.Context) ([]byte, int64, error) {
	if err := s.checkFormat(ctx); err != nil {
		return nil, 0, err
	}
	e, err := s.trail.space.Get(ctx, s.trail.space.Keys.Pins())
	return e.Value, e.N, err
}

// Replace implements [pinshelf.Shelf].
func (s pinShelf) Replace(ctx context.Context, version int64, value []byte, note pinshelf.Note) (bool, error) {
	if err := s.checkFormat(ctx); err != nil {
		return false, err
	}
	event := &Event{Kind: EventPinsChanged, Reason: safetext.Line(note.Text, maxMessage)}
	if note.By != "" {
		event.Via = ViaReviewer
		event.By = []string{safetext.Line(note.By, maxLabel)}
	}
	err := s.trail.audit(ctx, event, store.Put(s.trail.space.Keys.Pins(), kv.NewVersion(), value).If(version))
	if kv.IsConflict(err) {
		return false, nil
	}
	return err == nil, err
}
