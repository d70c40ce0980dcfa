package main

import (
	"context"
	"errors"

	"github.com/planapply/planapply/approval"
)

// inboxSearch searches two queues: a tenant's 200 requests, and the tenth of the
// store that is pending.
func inboxSearch(ctx context.Context, c config, gates pair[*approval.Gate], where string) error {
	const searchedAtOnce = 20_000
	noMatch := "No waiting request matches"
	ending := noMatch
	if c.stored/10 > searchedAtOnce {
		ending = "The search stopped early"
	}
	return errors.Join(
		c.comparePages(ctx, row{work: "a search that fills a page" + where, target: 1.5}, gates, "", "/?search=refund", "requests found"),
		c.compare(row{work: "a search with no match" + where, beside: "1000"}, 1,
			visit(ctx, gates.large, "", "/?search=nothing", ending), visit(ctx, gates.small, "", "/?search=nothing", noMatch)),
		queueOrders(ctx, approval.Bind(gates.large, refundAction), "acme", 200),
		queueOrders(ctx, approval.Bind(gates.small, refundAction), "acme", 200),
		c.comparePages(ctx, row{work: "finding one order among a tenant's 200" + where, target: 1.5}, gates, "acme", "/?search=b-0137", "1 request found"),
	)
}
