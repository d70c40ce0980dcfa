package approval

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// EraseOptions say what [Gate.Erase] erases. Give RequestIDs, Containing or both.
type EraseOptions struct {
	// RequestIDs are whole ids. One that was pruned still names its events. A
	// batch names its items too, and finding those of a pruned one reads all that
	// the server has stored.
	RequestIDs []string
	// Containing selects each request, and each event with no request, that
	// holds one of these texts anywhere in what it said. Letter case does not
	// matter, and neither do the escapes of JSON and of URLs.
	Containing []string
	// Tenants, if given, are the only ones to look in.
	Tenants []string
	// By is the operator, for the erased events. Only a DryRun can do without.
	By Principal
	// DryRun reports what would be erased, and erases nothing.
	DryRun bool
	// SkipScrub leaves old bytes in the files of a [store.Scrubber], for a
	// caller who makes several erasures and scrubs once, afterwards.
	SkipScrub bool
}

// An Erasure is what [Gate.Erase] erased, or would.
type Erasure struct {
	// Requests are the ids of the finished requests, pruned ones included.
	Requests []string `json:"requests"`
	// Events counts the events that lose their text, with a request or without.
	// Rewritten is how many of them have format 1: see [Verification.Rewritten].
	Events    int `json:"events"`
	Rewritten int `json:"rewritten"`
	// Notifications counts those that subscribers have yet to get. They are
	// still delivered, with no text.
	Notifications int `json:"notifications"`

	// Open are the ids of the requests that are left as they are, because they
	// wait, run or are unknown. An open batch that had an item erased is named by
	// every Erase until it has ended, and then the next one erases it.
	Open []string `json:"open"`
	// Unreadable are the keys of the entries that are left as they are, because
	// they are damaged or need a newer release.
	Unreadable []string `json:"unreadable"`
	// Named counts the events that have one of the texts in what always stays,
	// such as a caller's or a reviewer's id.
	Named int `json:"named"`
}

// Erase removes, for good, what finished requests said: their arguments,
// effect, preview, result, summary, resource, task, reasons and comments, from
// the request, its events and its unsent notifications. Who, when, which action,
// the amounts and the decision stay, a ticket gets the outcome that it would
// have got, and earlier checkpoints of the audit trail hold.
// It does not look in the tool definitions that a proxy has pinned.
//
// Text also goes from refusals that have no request, from events whose request was
// pruned, and, in every tenant, from the URIs of resources that are kept as
// origins. Erasing an item erases its batch too, but not the other items. Naming
// a batch erases all of them.
//
// Two kinds of hash stay for a while. Those that guard against a repeat go once
// they are no longer needed, when a running gate, a pruning or the next Erase
// finds them. The keyed hashes that track origins last for their own window.
//
// Erase works in small steps while servers go on. If it is cut short, the next
// Erase finishes what it had begun. Last it scrubs a [store.Scrubber], even if
// it found nothing, since pruning too leaves old bytes behind.
//
// If RequestIDs names an open request, the error is [ErrRunning] and nothing is
// erased. If Containing finds one, or an unreadable entry, all the rest is erased
// before an error says so. The [Erasure] is filled in either way. Data of format
// 1 is refused: see [Upgrade].
func (g *Gate) Erase(ctx context.Context, opts *EraseOptions) (Erasure, error) {
	if opts == nil {
		opts = &EraseOptions{}
	}
	if err := opts.check(); err != nil {
		return Erasure{}, err
	}
	job := newEraser(g.records, g.pruner, *opts)
	err := job.run(ctx)
	return job.result, g.report.toReaderError(ctx, err)
}

func (o *EraseOptions) check() error {
	notWhole := func(id string) bool { return len(id) != kv.IDLength || !kv.LooksLikeID(id) }
	notText := func(text string) bool { return strings.TrimSpace(text) == "" || !utf8.ValidString(text) }
	switch {
	case len(o.RequestIDs) == 0 && len(o.Containing) == 0:
		return newReviewError(ErrInvalidArguments, "an erasure needs request ids, or a text to look for")
	case slices.ContainsFunc(o.RequestIDs, notWhole):
		return newReviewError(ErrInvalidArguments, "an erasure needs whole request ids, of %d characters", kv.IDLength)
	case slices.ContainsFunc(o.Containing, notText):
		return newReviewError(ErrInvalidArguments, "a text to look for cannot be blank, and must be UTF-8")
	case !o.DryRun && !o.By.valid():
		return newReviewError(ErrUnauthenticated, "an erasure needs EraseOptions.By")
	}
	return nil
}

// run finds all that there is to erase before it erases any of it.
func (x *eraser) run(ctx context.Context) error {
	format, err := x.trail.currentFormat(ctx)
	if err != nil {
		return err
	}
	if format < storeFormat {
		return newReviewError(ErrUnavailable, `the data of server %q has format 1, which cannot be erased from. Stop its old replicas and run "planapply migrate"`, x.trail.server)
	}
	if err := x.find(ctx); err != nil {
		return err
	}
	for _, id := range x.opts.RequestIDs {
		if slices.Contains(x.result.Open, id) {
			x.result.Requests = []string{}
			refusal := newReviewError(ErrRunning, "request %s is still open, so nothing was erased. Reject it, resolve it or let it end first", id)
			refusal.RequestID = id
			return refusal
		}
	}
	if err := x.erase(ctx); err != nil || x.opts.DryRun {
		return err
	}
	if err := errors.Join(x.records.dropEndedFingerprints(ctx), x.pruner.removeEndedOnce(ctx)); err != nil {
		return err
	}
	if scrubber, ok := x.space.Store.(store.Scrubber); ok && !x.opts.SkipScrub {
		if err := scrubber.Scrub(ctx); err != nil {
			return newReviewError(ErrUnavailable, "the entries are erased, but the store's files may hold their old bytes until you erase again").withCause(err)
		}
	}
	return x.result.incomplete()
}

// incomplete returns an error if something that was found had to be left.
func (e Erasure) incomplete() error {
	switch {
	case len(e.Unreadable) > 0:
		return newReviewError(ErrUnavailable, "entries that cannot be read (%d) are not erased, such as %q. Anything else that was found is", len(e.Unreadable), e.Unreadable[0])
	case len(e.Open) > 0:
		return newReviewError(ErrRunning, "requests that are still open (%d) are not erased, such as %s. Anything else that was found is. Erase again once they have ended", len(e.Open), e.Open[0])
	}
	return nil
}
