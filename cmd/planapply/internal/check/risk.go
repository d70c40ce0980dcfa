package check

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/risk"
)

// Risk returns the command "planapply risk".
func Risk(a *cli.App) *cobra.Command {
	var opts *risk.Options
	cmd := a.Command("risk [NAME...]", `Score tool names as low, medium, high or critical.

With no names it reads them from standard input, one a line. A score from a
name is a guess, and no security boundary.

The CATEGORY of a --word is read, write, delete, send, payment, execute, access
or unknown. With --json it prints {tool, level, category, reasons} a line.`, cobra.ArbitraryArgs, func(_ context.Context, names []string) (err error) {
		if len(names) == 0 {
			if names, err = readNames(a); err != nil {
				return err
			}
		}
		t := terminal.NewTable("TOOL", "LEVEL", "CATEGORY", "REASONS")
		for _, name := range names {
			score := risk.Assess(name, risk.Facts{}, opts)
			if !a.JSON {
				t.Add(safetext.Line(name, 100), score.Level.String(), string(score.Category), strings.Join(score.Reasons, "; "))
			} else if err := a.Out.JSONLine(struct {
				Tool string `json:"tool"`
				risk.Assessment
			}{name, score}); err != nil {
				return err
			}
		}
		a.Out.Table(t)
		return nil
	})
	opts = cli.WordFlag(cmd)
	return cmd
}

func readNames(a *cli.App) (names []string, err error) {
	if _, ok := terminal.Descriptor(a.Stdin); ok {
		return nil, cli.Usagef("give tool names as arguments, or pipe them in, one a line")
	}
	lines := bufio.NewScanner(transform.NewReader(a.Stdin, unicode.BOMOverride(encoding.Nop.NewDecoder())))
	lines.Buffer(nil, 8<<20)
	for lines.Scan() {
		if name := strings.TrimSpace(lines.Text()); name != "" {
			names = append(names, name)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("reading names: %w", err)
	}
	return names, nil
}
