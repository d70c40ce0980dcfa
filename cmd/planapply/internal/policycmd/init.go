package policycmd

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/upstream"
)

func initCommand(a *cli.App) *cobra.Command {
	var (
		server upstream.Target
		opts   policy.InitOptions
		output string
	)
	cmd := a.Command("init [flags] (-- COMMAND [ARGS...] | --url URL)", `Write a first policy file for a server.

Tools that are marked read-only pass, and every other asks a person. It lists
the server's tools and calls none.

With --json it prints {file?, text}.`, server.Args, func(ctx context.Context, command []string) error {
		tools, err := server.Tools(ctx, command)
		if err != nil {
			return err
		}
		text := policy.Init(tools, &opts)
		if output != "" {
			if err := writeNew(output, text); err != nil {
				return err
			}
		}
		switch {
		case a.JSON:
			return a.Out.JSON(struct {
				File string `json:"file,omitempty"`
				Text string `json:"text"`
			}{File: output, Text: string(text)})
		case output != "":
			a.Out.Say("Wrote %s.", output)
			return nil
		}
		_, err = a.Out.Write(text)
		return err
	})
	server.Flags(cmd)
	opts.Risk = cli.WordFlag(cmd)
	cli.NameVar(cmd, &output, "output", "FILE", "write this new file, in place of standard output")
	return cmd
}

// writeNew never replaces a file, which may be a policy in force.
func writeNew(path string, text []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return cli.Usagef("%s exists already; move it away, or choose another name", path)
	}
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	return errors.Join(err, f.Close())
}
