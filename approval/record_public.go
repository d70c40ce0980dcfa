package approval

import (
	"maps"
	"slices"

	"github.com/planapply/planapply/internal/redact"
	"github.com/planapply/planapply/risk"
)

// This file turns a record into the public types. Nothing that it returns to
// user code shares memory with the record.

// request returns r for people to see, with its body if that was loaded.
func (r *record) request(server string) Request {
	out := Request{
		ID:             r.ID,
		Server:         server,
		State:          r.State,
		Principal:      r.Caller.clone(),
		Tool:           r.Tool,
		Advisory:       r.Advisory,
		Task:           r.Task,
		Client:         r.Client,
		Summary:        r.Summary,
		Resource:       redact.Sentence(r.Resource),
		Amounts:        maps.Clone(r.Amounts),
		Risk:           r.assessment(),
		Digest:         r.shownDigest(),
		ItemCount:      len(r.Items),
		BatchID:        r.Batch,
		SameAs:         r.SameAs.clone(),
		Reason:         r.Need.why(),
		Origins:        publicOrigins(r.Need.Provenance.Origins),
		Reviewers:      slices.Clone(r.Need.Reviewers),
		Phrase:         r.Need.Phrase,
		Votes:          r.votes(),
		Via:            r.Grant.Via,
		Message:        r.Message,
		Erased:         r.Erased != 0,
		IdempotencyKey: r.IdempotencyKey,
		CreatedAt:      r.Created.Time(),
		FinishedAt:     r.Finished.Time(),
	}
	if r.State.Waiting() {
		out.ExpiresAt = r.Expires.Time()
		out.Missing = r.missingReviewers()
	}
	if r.State.claimed() {
		out.LeaseUntil = r.Attempt.Lease.Time()
	}
	if r.body != nil && !r.isBatch() {
		out.Arguments = slices.Clone(r.body.shownArgs)
		out.Plan = slices.Clone(r.body.shownEffect)
		out.PlanIsDetails = r.body.showsDetails()
		out.Brief = slices.Clone(r.body.brief)
		out.Preview = r.body.previewText()
		out.Guessed = slices.Clone(r.body.notes.Guessed)
		out.GuessedCount = r.body.notes.GuessedCount
	}
	return out
}

// setItems makes the request of a batch whole.
func (r *Request) setItems(items []*record, server string) {
	for _, item := range items {
		r.Items = append(r.Items, item.request(server))
	}
	r.Plan = showItems(items, func(b *body) []byte { return b.shownEffect })
}

func (r *record) votes() []Vote {
	var votes []Vote
	for _, b := range r.Ballots {
		b.By = b.By.clone()
		votes = append(votes, b.Vote)
	}
	return votes
}

func (r *record) assessment() risk.Assessment {
	a := r.Risk
	a.Reasons = slices.Clone(a.Reasons)
	return a
}

// event returns an event that describes r as it stands.
func (r *record) event(kind EventKind) *Event {
	return &Event{
		Kind:      kind,
		RequestID: r.ID,
		State:     r.State,
		Tenant:    r.Caller.Tenant,
		Principal: r.Caller.ID,
		Tool:      r.Tool,
		Advisory:  r.Advisory,
		Arguments: r.Args,
		Summary:   r.Summary,
		Amounts:   r.Amounts,
		Risk:      r.Risk.Level,
		Origins:   publicOrigins(r.Need.Provenance.shown()),
		Client:    r.Client,
		BatchID:   r.Batch,
		Task:      r.Task,
		SameAs:    r.SameAs,
		Via:       r.Grant.Via,
		By:        r.Grant.By,
		Rule:      r.Grant.Rule,
		Policy:    r.Grounds.note(),
	}
}
