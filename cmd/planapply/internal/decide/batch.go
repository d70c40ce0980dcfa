package decide

import (
	"fmt"
	"strings"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
	"github.com/planapply/planapply/internal/safetext"
)

// printItems takes the place of a batch's plan.
func printItems(p *terminal.Printer, batch approval.Request) {
	for i, item := range batch.Items {
		p.Line("")
		p.Say("Item %d of %d: %s, %s", i+1, len(batch.Items), item.ID, item.State)
		printField(p, "Summary", item.Summary)
		printField(p, "Repeat", describeRepeat(item))
		printOrigins(p, item)
		printField(p, "Why asked", item.Reason)
		printField(p, "Outcome", item.Message)
		printPlan(p, item)
	}
}

// itemsNamed returns the ids of the items that prefixes stand for.
func itemsNamed(batch approval.Request, prefixes []string) ([]string, error) {
	if len(prefixes) > 0 && batch.ItemCount == 0 {
		return nil, cli.Usagef("--leave-out is for a batch, and this request is not one")
	}
	var ids []string
	for _, prefix := range prefixes {
		var found []string
		for _, item := range batch.Items {
			if prefix != "" && strings.HasPrefix(item.ID, strings.ToLower(strings.TrimSpace(prefix))) {
				found = append(found, item.ID)
			}
		}
		if len(found) != 1 {
			return nil, cli.Usagef("--leave-out %q fits %d of this batch's items, and must fit one; nothing was changed", safetext.Line(prefix, 40), len(found))
		}
		ids = append(ids, found[0])
	}
	return ids, nil
}

// approvalQuestion says, last of all, what a yes leaves out.
func approvalQuestion(leftOut []string) string {
	if len(leftOut) == 0 {
		return "Approve?"
	}
	return fmt.Sprintf("Reject the %d left out, and approve the rest?", len(leftOut))
}
