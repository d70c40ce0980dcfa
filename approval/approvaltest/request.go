package approvaltest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/planapply/planapply/approval"
)

// Approve has each reviewer vote for a request, typing its phrase and naming
// what it repeats, and checks that it is then approved. With no reviewers it
// makes up as many as the request needs, of the right tenant and roles.
func Approve(t testing.TB, gate *approval.Gate, requestID string, reviewers ...approval.Principal) {
	t.Helper()
	get := func() approval.Request {
		t.Helper()
		r, err := gate.AsOperator().Get(t.Context(), requestID)
		if err != nil {
			t.Fatalf("want to approve request %q, but %s", requestID, failed(err))
		}
		return r
	}
	r := get()
	madeUp := len(reviewers) == 0
	if madeUp {
		reviewers = reviewersFor(r)
	}
	for _, by := range reviewers {
		review := approval.Review{By: by, Phrase: r.Phrase}
		if r.SameAs != nil {
			review.Repeats = r.SameAs.RequestID
		}
		if err := gate.Approve(t.Context(), requestID, review); err != nil {
			t.Fatalf("want %s to approve %q, but %s", by.ID, r.Summary, failed(err))
		}
		if r = get(); madeUp && r.State == approval.StateApproved {
			return // One vote can count towards two quorums.
		}
	}
	if r.State != approval.StateApproved {
		t.Fatalf("want %q to be approved, but it is %s and still needs %v", r.Summary, r.State, r.Missing)
	}
}

func reviewersFor(r approval.Request) []approval.Principal {
	missing := r.Missing
	if len(missing) == 0 {
		missing = []approval.Quorum{{Count: 1}}
	}
	var reviewers []approval.Principal
	for _, q := range missing {
		for range q.Count {
			by := approval.Principal{ID: fmt.Sprint("test-reviewer-", len(r.Votes)+len(reviewers)+1), Tenant: r.Principal.Tenant}
			if q.Role != "" {
				by.Roles = []string{q.Role}
			}
			reviewers = append(reviewers, by)
		}
	}
	return reviewers
}

// LeftEvents checks that a request's audit events are of exactly these kinds,
// in this order, and returns them. An empty requestID means the whole trail.
func LeftEvents(t testing.TB, gate *approval.Gate, requestID string, kinds ...approval.EventKind) []approval.Event {
	t.Helper()
	if requestID != "" { // A mistyped id must not pass for a request that left nothing.
		if _, err := gate.AsOperator().Get(t.Context(), requestID); err != nil && len(kinds) == 0 {
			t.Fatalf("want the events of request %q, but %s", requestID, failed(err))
		}
	}
	var events []approval.Event
	var got []approval.EventKind
	for e, err := range gate.AsOperator().Events(t.Context(), &approval.EventFilter{RequestID: requestID}) {
		if err != nil {
			t.Fatalf("want to read the audit trail, but %s", failed(err))
		}
		events, got = append(events, e), append(got, e.Kind)
	}
	if !slices.Equal(got, kinds) {
		t.Fatalf("want the audit events %v, but they are %v%s", kinds, got, list(events))
	}
	return events
}

func list(events []approval.Event) string {
	var b strings.Builder
	for i, e := range events {
		fmt.Fprintf(&b, "\n%d. %s", i+1, e.Kind)
		for _, f := range [...][2]string{
			{"tool", e.Tool}, {"via", string(e.Via)}, {"by", strings.Join(e.By, ", ")},
			{"outcome", string(e.Outcome)}, {"reason", e.Reason},
		} {
			if f[1] != "" {
				fmt.Fprintf(&b, " %s=%q", f[0], f[1])
			}
		}
	}
	return b.String()
}
