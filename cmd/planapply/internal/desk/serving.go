package desk

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
	"github.com/planapply/planapply/mcpadapter"
	"github.com/planapply/planapply/ticket"
)

// A Serving holds the settings of a command that is an MCP server over stdio.
type Serving struct {
	Gate    approval.Options
	Adapter mcpadapter.Options

	location Location
	ttl      cli.SpanFlag
}

// Flags adds the flags that every such command has. nameUsage describes --server.
func (s *Serving) Flags(cmd *cobra.Command, nameUsage string) {
	s.location.Flags(cmd)
	cli.NameVar(cmd, &s.Gate.Name, "server", "NAME", nameUsage)
	cmd.Flags().Var(&s.ttl, "approval-ttl", "how long a request lasts (default $PLANAPPLY_APPROVAL_TTL, or 24h)")
	cmd.Flags().BoolVar(&s.Adapter.DisableForms, "disable-forms", false, "queue every request, even if the client can show a form")
	s.Gate.Risk = cli.WordFlag(cmd)
}

// With runs serve on the server's gate. It makes the store if need be.
func (s *Serving) With(ctx context.Context, a *cli.App, serve func(*approval.Gate) error) (err error) {
	opts := s.Gate
	if value := os.Getenv("PLANAPPLY_APPROVAL_TTL"); value != "" && s.ttl.Duration == 0 {
		if err := s.ttl.Set(value); err != nil {
			return cli.Usagef("PLANAPPLY_APPROVAL_TTL: %v", err)
		}
	}
	if os.Getenv("PLANAPPLY_KEYS") != "" {
		if opts.Keys, err = ticket.RingFromEnv("PLANAPPLY_KEYS"); err != nil {
			return cli.Usagef("%v", err)
		}
	}
	st, err := s.location.Open(ctx, true)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	if _, person := terminal.Descriptor(a.Stdin); person {
		a.Err.Say("This is an MCP server, for a client to start. It now waits for one on standard input, with its store at %s. Ctrl-C stops.", &s.location)
	}

	opts.Store = st
	opts.ApprovalTTL = s.ttl.Duration
	opts.Logger = a.Logger()
	gate, err := approval.New(ctx, &opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, gate.Close()) }()
	return serve(gate)
}
