package approval

import (
	"context"
	"errors"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// A claim whose write returned an error starts no effect. But the write may
// have landed, or may land later, and the request would then read as running
// and at last as unknown. Only the process that made the claim knows better, so
// it undoes it.

// abandonClaim notes that the claim in ch will never be acted on. From now on
// [records.catchUp] undoes it wherever this process meets it.
func (s *records) abandonClaim(ch *change) { s.abandoned.Store(ch.rec.Attempt.ID, ch.old) }

// beforeAbandonedClaim returns what r was before its claim, if this process
// abandoned that claim, and otherwise nil.
func (s *records) beforeAbandonedClaim(r *record) *record {
	if !r.State.claimed() {
		return nil
	}
	before, ok := s.abandoned.Load(r.Attempt.ID)
	if !ok {
		return nil
	}
	return before.(*record)
}

// cancelClaim makes sure that an abandoned claim is undone or can never land.
// After an error it must be called again.
func (s *records) cancelClaim(ctx context.Context, abandoned *change) error {
	ctx, cancel := kv.Detach(ctx)
	defer cancel()
	err := s.shutOutClaim(ctx, abandoned.old)
	if kv.IsConflict(err) {
		// The claim has landed, or something else that shuts it out has.
		err = s.undoAndSecure(ctx, abandoned.old.ID)
	}
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	s.abandoned.Delete(abandoned.rec.Attempt.ID)
	return nil
}

// undoAndSecure undoes a request's abandoned claim, if it has one. If not, what
// has taken the claim's place may be a write that was never acknowledged.
func (s *records) undoAndSecure(ctx context.Context, id string) error {
	r, err := s.loadCurrent(ctx, id)
	if err != nil {
		return err
	}
	return s.secure(ctx, r)
}

// shutOutClaim gives a new version, and nothing else, to the entry that a claim
// of r is conditional on.
func (s *records) shutOutClaim(ctx context.Context, r *record) error {
	if r.stored() {
		return s.commit(ctx, s.edit(r))
	}
	// The claim would have stored r, on condition of its call's slot.
	keys := s.space.Keys
	slot, err := s.space.Get(ctx, keys.Slot(r.Call))
	if err != nil {
		return err
	}
	var ops []store.Op
	if slot.N == 0 {
		// The slot is made to name r, and pruning is told that r has finished.
		slot.Value = []byte(r.ID)
		ops = append(ops, store.Put(keys.Finished()+s.space.Now().Key()+r.ID, 1, []byte(slot.Key)))
	}
	ops = append(ops, store.Put(slot.Key, kv.NewVersion(), slot.Value).If(r.slotVersion))
	return s.space.Store.Write(ctx, ops...)
}

// undoClaim puts the request back as it was before a claim that started nothing.
func (ch *change) undoClaim(before *record) {
	why := newCallError(ErrUnavailable, "the store did not acknowledge the claim in time")
	if before.State.Waiting() {
		ch.handBack(why)
		return
	}
	// It was unknown or paused, and keeps the charges of its first attempt.
	r := ch.rec
	r.State = before.State
	r.Message = before.Message
	r.Attempt = before.Attempt
	r.Grant = before.Grant
	ch.logRelease(why)
}
