package approval

import (
	"cmp"
	"context"

	"github.com/planapply/planapply/approval/internal/auditlog"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// erasedCopy returns what stays of r when it is erased. It names those fields,
// so that one which is added to the record goes unless somebody decides otherwise.
// Name a field here only if no caller and no person can put text in it.
func (r *record) erasedCopy() *record {
	kept := &record{version: r.version}
	kept.facts = facts{
		ID: r.ID, Caller: r.Caller, Tool: r.Tool, Advisory: r.Advisory, Ticketless: r.Ticketless,
		Shape: r.Shape, Version: r.Version, Scopes: r.Scopes, IdempotencyKey: r.IdempotencyKey,
		Amounts: r.Amounts, Risk: r.Risk, Created: r.Created, ApprovalTTL: r.ApprovalTTL,
		Items: r.Items, Batch: r.Batch, Summary: auditlog.ErasedSummary,
		// Tickets are bound to it. It confirms no guess, since its salt goes with the body.
		Digest: r.Digest,
		// These go later: see [change.dropFingerprints].
		Call: r.Call, Intent: r.Intent, Key: r.Key, LongRepeatWindow: r.LongRepeatWindow,
	}
	kept.progress = progress{
		State: r.State, Client: r.Client, Once: r.Once, SameAs: r.SameAs, OtherCalls: r.OtherCalls,
		Expires: r.Expires, Presented: r.Presented, Asked: r.Asked, Queued: r.Queued, Followed: r.Followed,
		EarlierForms: r.EarlierForms, Grounds: r.Grounds, Grant: r.Grant, Charges: r.Charges, Attempt: r.Attempt, RetryKey: r.RetryKey,
		Finished: r.Finished, NotApplied: r.NotApplied, Withdrawn: r.Withdrawn, GivenUp: r.GivenUp, RanInPart: r.RanInPart,
		OutcomeUndelivered: r.OutcomeUndelivered, Erased: r.Erased, LastEventTime: r.LastEventTime,
	}
	kept.Need = need{
		Person: r.Need.Person, AskedByHook: r.Need.AskedByHook, InPerson: r.Need.InPerson,
		Repeats: r.Need.Repeats, Reviewers: r.Need.Reviewers,
		Provenance: provenance{Count: r.Need.Provenance.Count, Incomplete: r.Need.Provenance.Incomplete},
	}
	for _, f := range r.Forms {
		kept.Forms = append(kept.Forms, form{Token: f.Token, Shown: f.Shown, Resolves: f.Resolves, Spent: f.Spent, Approved: f.Approved})
	}
	for _, b := range r.Ballots {
		vote := Vote{By: b.By, Decision: b.Decision, Via: b.Via, Time: b.Time}
		kept.Ballots = append(kept.Ballots, ballot{Vote: vote, Together: b.Together, Repeats: b.Repeats, Origins: b.Origins})
	}
	const erasedReason = "the reason was erased"
	if r.Need.Person {
		kept.Need.Reason = erasedReason
	}
	if r.Message != "" {
		kept.Message = erasedReason
	}
	return kept
}

// erase leaves a finished request with no body and no text.
func (ch *change) erase(by Principal) {
	ch.rec = ch.old.erasedCopy()
	ch.rec.Erased = cmp.Or(ch.old.Erased, ch.now)
	ch.ops = append(ch.ops, store.Delete(ch.keys.Body(ch.rec.ID)))
	if ch.old.Erased == 0 {
		e := ch.logForFollowers(EventErased)
		e.Via = ""
		e.Rule = ""
		e.By = []string{by.ID}
	}
}

// fingerprintsEnd returns when r's fingerprints have stopped keeping a repeat
// from running unnoticed. What enforces Once has entries of its own.
func (r *record) fingerprintsEnd() kv.Instant {
	// An undelivered outcome is owed for ApprovalTTL.
	return r.Finished.Add(max(sameWindow, r.ApprovalTTL, r.LongRepeatWindow))
}

// dropFingerprints removes an erased request's unsalted hashes, by which
// whoever reads the store could confirm a guess at what it said. The entries
// that have them in their keys go too, since those are derived from the record.
func (ch *change) dropFingerprints(ctx context.Context, space *kv.Space) error {
	r := ch.rec
	for _, call := range r.calls() {
		slot, err := space.Get(ctx, ch.keys.Slot(call))
		if err != nil {
			return err
		}
		if string(slot.Value) == r.ID { // A newer request may have taken it over.
			ch.ops = append(ch.ops, store.Delete(slot.Key).If(slot.N))
		}
	}
	r.Call = ""
	r.OtherCalls = nil
	r.Intent = ""
	r.Key = ""
	r.RetryKey = ""
	return nil
}

// dropEndedFingerprints drops those of each erased request whose windows have ended.
func (s *records) dropEndedFingerprints(ctx context.Context) error {
	ended := kv.UpTo(s.space.Keys.Fingerprinted(), s.space.Now())
	ended.Limit = requestsPerWrite
	for index, err := range s.space.Batches(ctx, ended) {
		if err == nil {
			err = retryConflicts(func() error { return s.dropIndexedFingerprints(ctx, index) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *records) dropIndexedFingerprints(ctx context.Context, index []store.Entry) error {
	found, err := s.loadIndexed(ctx, index)
	if err != nil {
		return err
	}
	var changes []*change
	for i, r := range found {
		if r == nil {
			// Pruning can race with an erasure, and so miss this entry.
			gone := store.Check(s.space.Keys.Record(kv.IDIn(index[i]))).If(0)
			err = kv.IgnoreConflict(s.space.Store.Write(ctx, gone, store.Delete(index[i].Key)))
		} else if r.Call != "" {
			ch := s.edit(r)
			err = ch.dropFingerprints(ctx, s.space)
			changes = append(changes, ch)
		}
		if err != nil {
			return err
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return s.commit(ctx, changes...)
}
