package decide

import (
	"context"
	"iter"
	"time"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
)

const pageSize = 200

// A listing selects requests from all the servers of a desk.
type listing struct {
	desk   *desk.Desk
	states []approval.State // The empty state stands for all.
	filter approval.Filter
	limit  int // 0 means no limit.

	// cutShort says, once requests has run, that the limit left some out.
	cutShort bool
}

// requests yields the requests, newest first. It holds one page for each server
// and state, however many requests there are.
func (l *listing) requests(ctx context.Context) iter.Seq2[approval.Request, error] {
	var sources []iter.Seq2[approval.Request, error]
	for _, srv := range l.desk.Servers {
		for _, state := range l.states {
			filter := l.filter
			filter.State = state
			sources = append(sources, allPages(ctx, srv.View, filter))
		}
	}
	newestFirst := func(a, b approval.Request) int { return b.CreatedAt.Compare(a.CreatedAt) }

	return func(yield func(approval.Request, error) bool) {
		// A request that changes state meanwhile can come twice. Both copies have
		// one time of creation, so only the ids of the current time are kept.
		var current time.Time
		seen := map[string]bool{}
		listed := 0
		for r, err := range desk.Merge(sources, newestFirst) {
			if err != nil {
				yield(r, err)
				return
			}
			if !r.CreatedAt.Equal(current) {
				current = r.CreatedAt
				clear(seen)
			}
			if seen[r.ID] {
				continue
			}
			seen[r.ID] = true
			if l.limit > 0 && listed == l.limit {
				l.cutShort = true
				return
			}
			listed++
			if !yield(r, nil) {
				return
			}
		}
	}
}

// allPages yields what filter selects in view, reading each page when it is needed.
func allPages(ctx context.Context, view approval.View, filter approval.Filter) iter.Seq2[approval.Request, error] {
	return func(yield func(approval.Request, error) bool) {
		filter.Limit = pageSize
		for {
			page, err := view.List(ctx, &filter)
			if err != nil {
				yield(approval.Request{}, err)
				return
			}
			for _, r := range page.Requests {
				if !yield(r, nil) {
					return
				}
			}
			if page.Next == "" {
				return
			}
			filter.Cursor = page.Next
		}
	}
}
