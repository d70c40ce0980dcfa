package approval

import (
	"slices"
	"strings"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// This file derives from a record every other entry that the request has, so
// that no caller of [records.commit] has to think of them. [kv.Keys] has the layout.

// appendIndexOps appends the writes that follow from the change.
func (ch *change) appendIndexOps(ops []store.Op, maxOpen int) []store.Op {
	keys := ch.keys
	r := ch.rec
	var from State // Empty for a new request.
	var had []string
	if ch.old.stored() {
		from = ch.old.State
		had = ch.old.stateEntries(keys)
	} else {
		ops = ch.appendFirstWrite(ops)
	}

	has := r.stateEntries(keys)
	for _, key := range had {
		if !slices.Contains(has, key) {
			ops = append(ops, store.Delete(key))
		}
	}
	for _, key := range has {
		if !slices.Contains(had, key) {
			ops = append(ops, store.Put(key, 1, r.entryValue(keys, key)))
		}
	}

	if r.State.Final() && (!from.Final() || !slices.Equal(had, has)) {
		// Pruning reads only this entry, which names the others.
		others := append(r.listingEntries(keys, ""), has...)
		for _, call := range r.calls() {
			others = append(others, keys.Slot(call))
		}
		ops = append(ops, store.Put(keys.Finished()+r.Finished.Key()+r.ID, 1, []byte(strings.Join(others, "\n"))))
	}

	if r.State.Final() && !from.Final() {
		ops = r.appendOnceOps(ops, keys)
	}

	switch {
	case r.isBatch(): // Its items are counted.
	case from == "" && r.State.open():
		ops = append(ops, store.Add(r.openCountKey(keys), 1, nil).IfBetween(0, int64(maxOpen)-1))
	case !from.open() && r.State.open():
		ops = append(ops, store.Add(r.openCountKey(keys), 1, nil))
	case from.open() && !r.State.open():
		ops = append(ops, store.Add(r.openCountKey(keys), -1, nil))
	}

	switch {
	case r.Resource == "":
	case !from.claimed() && r.State.claimed():
		ops = append(ops, store.Put(r.resourceKey(keys), 1, []byte(r.ID)).If(0))
	case from.claimed() && !r.State.claimed():
		ops = append(ops, store.Delete(r.resourceKey(keys)))
	}
	return ops
}

// appendFirstWrite appends the entries that a request has as long as it is kept.
func (ch *change) appendFirstWrite(ops []store.Op) []store.Op {
	r := ch.rec
	if r.Ticketless {
		ops = append(ops, store.Put(ch.keys.Slot(r.Call), r.version, []byte(r.ID)).If(r.slotVersion))
	}
	ops = append(ops, ch.old.firstWriteConditions...)
	ops = append(ops, store.Put(ch.keys.Body(r.ID), 1, r.body.raw))
	for _, key := range r.listingEntries(ch.keys, "") {
		ops = append(ops, store.Put(key, 1, nil))
	}
	return ops
}

// listingEntries returns r's keys in the listings of a state, or of any state.
func (r *record) listingEntries(keys kv.Keys, state State) []string {
	if r.isItem() && state != StateUnknown {
		return nil // Its batch stands for it, unless someone must resolve it.
	}
	place := r.Created.Key() + r.ID
	entries := make([]string, 0, 6)
	entries = append(entries,
		keys.Listing(kv.Everyone, string(state))+place,
		keys.Listing(kv.CallerScope(r.Caller.Tenant, r.Caller.ID), string(state))+place)
	if scope := kv.TenantScope(r.Caller.Tenant); scope != kv.Everyone {
		entries = append(entries, keys.Listing(scope, string(state))+place)
	}
	return entries
}

// stateEntries returns the keys that r has in its present state. Each ends
// with r's id.
func (r *record) stateEntries(keys kv.Keys) []string {
	var entries []string
	if r.State.listedApart() {
		entries = r.listingEntries(keys, r.State)
	}
	switch {
	case r.State.Waiting():
		entries = append(entries, keys.Deadlines()+r.Expires.Key()+r.ID)
	case r.State == StateRunning:
		entries = append(entries, keys.Listing(kv.Everyone, string(StateRunning))+r.Created.Key()+r.ID)
	case r.rejectedByPerson() || r.State == StateApplied && r.Need.Person:
		for _, prefix := range r.decisionPrefixes(keys) {
			entries = append(entries, prefix+r.Finished.Key()+r.ID)
		}
	}
	if r.rejectedByPerson() && !r.isItem() {
		entries = append(entries, r.rejectionsPrefix(keys)+r.Finished.Key()+r.ID)
	}
	if r.State == StatePending && r.RemindAt != 0 {
		entries = append(entries, keys.Reminders()+r.RemindAt.Key()+r.ID)
	}
	if r.Erased != 0 && r.Call != "" {
		entries = append(entries, keys.Fingerprinted()+r.fingerprintsEnd().Key()+r.ID)
	}
	return append(entries, r.twinEntries(keys)...)
}

// entryValue returns what one of r's stateEntries holds: the state that r had
// when it was added or, in a listing of pending requests, its [record.card].
func (r *record) entryValue(keys kv.Keys, key string) []byte {
	if r.State == StatePending && slices.Contains(r.listingEntries(keys, StatePending), key) {
		return r.card()
	}
	return []byte(r.State)
}

// decisionPrefixes returns where people's decisions on requests like r are
// indexed: those with its arguments, and those with its effect.
func (r *record) decisionPrefixes(keys kv.Keys) []string {
	var prefixes []string
	for _, fingerprint := range []string{r.Call, r.Intent} {
		if fingerprint != "" { // An erased request loses both.
			prefixes = append(prefixes, keys.Decisions(fingerprint))
		}
	}
	return prefixes
}

// rejectionsPrefix is where the rejections of r's action, for its caller, are indexed.
func (r *record) rejectionsPrefix(keys kv.Keys) string {
	return keys.Rejections(r.Caller.Tenant, r.Caller.ID, r.Tool, actionKind(r.Advisory))
}

func (r *record) openCountKey(keys kv.Keys) string {
	return keys.OpenCount(r.Caller.Tenant, r.Caller.ID)
}

func (r *record) resourceKey(keys kv.Keys) string { return keys.Resource(r.Caller.Tenant, r.Resource) }

func (r *record) streakKey(keys kv.Keys) string {
	return keys.Streak(r.Caller.Tenant, r.Caller.ID, r.Tool, actionKind(r.Advisory))
}
