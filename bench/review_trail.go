package main

import (
	"context"
	"errors"

	"github.com/planapply/planapply/approval"
)

// trailPages measures the pages that are made from the audit trail.
func trailPages(ctx context.Context, c config, gates pair[*approval.Gate], where string) error {
	return errors.Join(
		c.comparePages(ctx, row{work: "the figures page" + where, target: 3}, gates, "", "/figures", "By action"),
		c.comparePages(ctx, row{work: "the figures of a tenant with none" + where, target: 3}, gates, "empty", "/figures", "Times asked"),
		c.comparePages(ctx, row{work: "the events of nobody" + where, target: 3}, gates, "", "/api/v1/events?principal=nobody", `"events":[]`),
	)
}
