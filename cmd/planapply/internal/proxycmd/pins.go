package proxycmd

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
	"github.com/planapply/planapply/internal/gateparts"
	"github.com/planapply/planapply/internal/pins"
	"github.com/planapply/planapply/internal/safetext"
)

// Pins returns the command "planapply pins", which by itself lists.
func Pins(a *cli.App) *cobra.Command {
	cmd := listCommand(a, "pins", `List and accept the tools that a proxy has pinned.

With "pin: true" in its policy, a proxy trusts the tools that a server first
lists. It hides a tool that is new or has changed since, until that is accepted.`)
	cmd.AddCommand(listCommand(a, "list", "List the pinned tools, and show how each hidden one differs."), pinsAccept(a))
	return cmd
}

// The states of a tool.
const (
	statePinned  = "pinned"
	stateNew     = "new"
	stateChanged = "changed"
)

// A pinRow is one tool, as --json prints it.
type pinRow struct {
	Server string `json:"server"`
	Tool   string `json:"tool"`
	State  string `json:"state"`
	// Digest identifies the definition: the hidden one, if there is one.
	Digest     string   `json:"digest"`
	Difference []string `json:"difference,omitempty"`
}

func rowsOf(server string, stored pins.Pins) (rows []pinRow) {
	names := slices.Concat(stored.Trusted.Names(), stored.Held.Names())
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		row := pinRow{Server: server, Tool: name, State: statePinned, Digest: digestOf(stored.Trusted[name])}
		if held := stored.Held[name]; held != nil {
			row.State = stateChanged
			if stored.Trusted[name] == nil {
				row.State = stateNew
			}
			row.Digest = digestOf(held)
			row.Difference = pins.Difference(stored.Trusted[name], held)
		}
		rows = append(rows, row)
	}
	return rows
}

func digestOf(definition []byte) string {
	digest := sha256.Sum256(definition)
	return fmt.Sprintf("%x", digest[:16])
}

func isPinned(row pinRow) bool { return row.State == statePinned }

func listCommand(a *cli.App, use, help string) *cobra.Command {
	var s desk.Scope
	cmd := a.Command(use, help, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		return s.With(ctx, func(d *desk.Desk) error {
			rows := []pinRow{}
			for _, srv := range d.Servers {
				stored, err := pins.Read(ctx, gateparts.Of(srv.Gate).Pins())
				if err != nil {
					return err
				}
				rows = append(rows, rowsOf(srv.Name, stored)...)
			}
			if a.JSON {
				return a.Out.JSON(rows)
			}
			printPins(a.Out, rows)
			return nil
		})
	})
	s.ServerFlags(cmd)
	return cmd
}

func printPins(p *terminal.Printer, rows []pinRow) {
	if len(rows) == 0 {
		p.Say(`No tool is pinned. A proxy pins them when its policy file says "pin: true".`)
		return
	}
	table := terminal.NewTable("SERVER", "TOOL", "STATE")
	for _, row := range rows {
		table.Add(row.Server, row.Tool, row.State)
	}
	p.Table(table)
	hidden := slices.DeleteFunc(slices.Clone(rows), isPinned)
	if len(hidden) == 0 {
		return
	}
	p.Line("")
	printDifferences(p, hidden)
	server := hidden[0].Server
	if hidden[len(hidden)-1].Server != server {
		server = "NAME"
	}
	p.Say(`What is new or changed stays hidden until you run "planapply pins accept --server %s".`, server)
}

// printDifferences prints all of each difference, behind a gutter since the text is the server's.
func printDifferences(p *terminal.Printer, rows []pinRow) {
	for _, row := range rows {
		p.Say("The tool %q of %s is %s (digest %s). The text below is the server's:", row.Tool, row.Server, row.State, row.Digest)
		for _, line := range row.Difference {
			const sign = len("+ ")
			p.Hang("  "+safetext.Gutter+line[:sign], line[sign:])
		}
		p.Line("")
	}
}
