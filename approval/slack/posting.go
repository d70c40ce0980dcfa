package slack

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"time"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// A posting is what the store keeps of a request's message, so that any replica
// can update it. It holds no text, and is pruned with the request.
type posting struct {
	Channel   string `json:"channel,omitempty"`
	Timestamp string `json:"ts,omitempty"`
	// ShownUpTo is the id of the newest event that the message takes into account.
	ShownUpTo string `json:"shown_up_to,omitempty"`
	// Alerted is the id of the last event that the channel was notified of.
	Alerted string `json:"alerted,omitempty"`
	// HeldUntil is set while one process calls Slack. Without it two could each
	// post the request, or an old state could land after a newer one.
	HeldUntil kv.Instant `json:"held_until,omitempty"`
}

// holdTime outlasts what a holder does: a delivery or a click, and the write that ends it.
const holdTime = clickTimeout + kv.WriteTimeout

// withPosting holds a request's posting while edit runs, and stores what edit
// made of it even if that failed. For a request that is no longer kept it does nothing.
func (a *App) withPosting(ctx context.Context, id string, edit func(*posting) error) error {
	var held posting
	for {
		taken := false
		err := a.changePosting(ctx, id, func(p *posting) bool {
			now := a.space.Now()
			taken = now >= p.HeldUntil
			p.HeldUntil = now.Add(holdTime)
			held = *p
			return taken
		})
		if errors.Is(err, approval.ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		if taken {
			break
		}
		if !kv.Sleep(ctx, 50*time.Millisecond) {
			return errors.Join(errors.New("slack: another process is still updating the message"), ctx.Err())
		}
	}

	editErr := edit(&held)
	ctx, cancel := kv.Detach(ctx)
	defer cancel()
	err := a.changePosting(ctx, id, func(p *posting) bool {
		stillOurs := p.HeldUntil == held.HeldUntil
		if stillOurs {
			*p = held
			p.HeldUntil = 0
		} else {
			// This process stalled past its time, so its call may have landed last.
			p.ShownUpTo = ""
		}
		return true
	})
	if errors.Is(err, approval.ErrNotFound) {
		err = nil
	}
	return errors.Join(editErr, err)
}

// changePosting stores what edit makes of a posting, if edit returns true. The
// error is [approval.ErrNotFound] once the request has been pruned.
func (a *App) changePosting(ctx context.Context, id string, edit func(*posting) bool) error {
	keys := a.space.Keys
	for range kv.MaxRounds {
		entry, err := a.space.Get(ctx, keys.Messages(id))
		if err != nil {
			return err
		}
		byApp := map[string]posting{}
		if entry.N != 0 {
			if err := kv.Decode(entry, &byApp); err != nil {
				return err
			}
		}
		p := byApp[a.opts.Name]
		if !edit(&p) {
			return nil
		}
		byApp[a.opts.Name] = p
		requestIsKept := store.Check(keys.Record(id)).IfBetween(1, math.MaxInt64)
		value, _ := json.Marshal(byApp) // Strings and numbers always encode.
		err = a.space.Store.Write(ctx, requestIsKept, store.Put(entry.Key, kv.NewVersion(), value).If(entry.N))
		switch key, conflict := kv.ConflictKey(err); {
		case !conflict:
			return err
		case key == requestIsKept.Key:
			return approval.ErrNotFound
		}
	}
	return kv.ErrContended
}
