package history

import (
	"fmt"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
)

// printObserved says what each version of a policy file would have done, while it only observed.
func printObserved(p *terminal.Printer, observed []approval.Observation) {
	for _, version := range observed {
		p.Say("Policy %s only observed. Of %s, it would have added %s, saved %d, and refused %d more.",
			terminal.Short(version.Digest), terminal.Count(version.Calls, "call"),
			terminal.Count(version.PromptsAdded, "prompt"), version.PromptsSaved, version.Refused)
		t := terminal.NewTable("TOOL", "CALLS", "DID", "WOULD", "REASON")
		for _, row := range version.Rows {
			t.Add(row.Tool, fmt.Sprint(row.Calls), string(row.Did), string(row.Would), row.Reason)
		}
		p.Table(t)
		p.Line("")
	}
}
