// Package policycmd holds the commands that write and try a policy file.
package policycmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
)

// Policy returns the command "planapply policy".
func Policy(a *cli.App) *cobra.Command {
	cmd := a.Command("policy", `Write a policy file, and try it before it is enforced.

A policy file says who must approve what. A server that has one follows its
changes while it runs.`, cobra.NoArgs, func(context.Context, []string) error {
		return cli.Usagef("say what to do: policy init, policy check FILE, policy replay FILE or policy schema")
	})
	cmd.AddCommand(initCommand(a), checkCommand(a), replayCommand(a), schemaCommand(a))
	return cmd
}

func schemaCommand(a *cli.App) *cobra.Command {
	return a.Command("schema", "Print the JSON Schema of a policy file, for editors.", cobra.NoArgs, func(context.Context, []string) error {
		_, err := a.Out.Write(policy.Schema())
		return err
	})
}
