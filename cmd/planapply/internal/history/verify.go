package history

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
)

// A checkpointFile holds a checkpoint for each server.
type checkpointFile struct {
	Checkpoints map[string]string `json:"checkpoints"`
}

type verification struct {
	Server string `json:"server"`
	approval.Verification
}

func verifyCommand(a *cli.App) *cobra.Command {
	var (
		s           desk.Scope
		check, save string
		accept      bool
	)
	cmd := a.Command("verify", `Look for edited, removed and reordered events.

Whoever can write the store can rewrite the trail and its hashes together. Only
a checkpoint that you keep out of their reach shows that. --save-checkpoint
replaces no file but the one that --checkpoint names.

Erasing an event of format 1 rewrites it, which fails against an older
checkpoint. If the number is the one that "planapply erase" reported, give
--accept-rewritten and save a new checkpoint.

With --json it prints an array, with an entry for each server.`, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		if accept && check == "" {
			return cli.Usagef("--accept-rewritten goes with --checkpoint")
		}
		file, err := readCheckpoints(check, save)
		if err != nil {
			return err
		}
		return s.With(ctx, func(d *desk.Desk) error {
			results, err := verifyTrails(ctx, d, file.Checkpoints, accept)
			if err != nil {
				return err
			}
			problems := 0
			for _, v := range results {
				problems += len(v.Problems)
				file.Checkpoints[v.Server] = v.Checkpoint
			}
			if err := printVerifications(a, results); err != nil {
				return err
			}
			if problems > 0 {
				return cli.Failf(cli.ErrCheckFailed, "the audit trail is not intact%s", terminal.Around("; ", save, " was not written"))
			}
			if save == "" {
				return nil
			}
			return file.write(save)
		})
	})
	s.ServerFlags(cmd)
	cli.NameVar(cmd, &check, "checkpoint", "FILE", "also check the trail against this saved checkpoint")
	cli.NameVar(cmd, &save, "save-checkpoint", "FILE", "save a checkpoint, if the trail is intact")
	cmd.Flags().BoolVar(&accept, "accept-rewritten", false, "accept the format 1 events that were erased since the checkpoint")
	return cmd
}

func verifyTrails(ctx context.Context, d *desk.Desk, checkpoints map[string]string, acceptRewritten bool) ([]verification, error) {
	results := []verification{}
	missing := maps.Clone(checkpoints)
	for _, srv := range d.Servers {
		v, err := srv.Gate.Verify(ctx, &approval.VerifyOptions{Checkpoint: checkpoints[srv.Name], AcceptRewritten: acceptRewritten})
		if err != nil {
			return nil, err
		}
		results = append(results, verification{srv.Name, v})
		delete(missing, srv.Name)
	}
	if d.Scope.ServerName != "" {
		if len(checkpoints) > 0 && checkpoints[d.Scope.ServerName] == "" {
			return nil, cli.Usagef("the checkpoint does not cover server %q", d.Scope.ServerName)
		}
		return results, nil
	}
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		results = append(results, verification{name, approval.Verification{Problems: []string{"the server is in the checkpoint, and no longer in the store"}}})
	}
	return results, nil
}

func printVerifications(a *cli.App, results []verification) error {
	if a.JSON {
		return a.Out.JSON(results)
	}
	if len(results) == 0 {
		a.Out.Say("No server has used the store, so there is no trail.")
	}
	for _, v := range results {
		verdict := "intact"
		if len(v.Problems) > 0 {
			verdict = "NOT INTACT"
		}
		a.Out.Say("%s: %s (%s checked, %d pruned)", v.Server, verdict, terminal.Count(v.Events, "event"), v.Pruned)
		if v.Erased > 0 {
			a.Out.Say("  The text of %s was erased.", terminal.Count(v.Erased, "event"))
		}
		if v.Rewritten > 0 {
			a.Out.Say("  Not checked: %s of format 1, which erasure rewrote.", terminal.Count(v.Rewritten, "event"))
		}
		for _, problem := range v.Problems {
			a.Out.Hang("  - ", problem)
		}
	}
	return nil
}

// readCheckpoints reads the file to check against, if any. A checkpoint is
// evidence, so the only file that may be replaced is the one that is checked.
func readCheckpoints(check, save string) (checkpointFile, error) {
	if existing, err := os.Stat(save); err == nil {
		if checked, err := os.Stat(check); err != nil || !os.SameFile(existing, checked) {
			return checkpointFile{}, cli.Usagef("%s exists; to check it and then replace it, also give it as --checkpoint", save)
		}
	}
	if check == "" {
		return checkpointFile{map[string]string{}}, nil
	}
	data, err := os.ReadFile(check)
	if err != nil {
		return checkpointFile{}, fmt.Errorf("reading the checkpoint: %w", err)
	}
	var file checkpointFile
	if json.Unmarshal(data, &file) != nil || file.Checkpoints == nil || slices.Contains(slices.Collect(maps.Values(file.Checkpoints)), "") {
		return checkpointFile{}, cli.Usagef("%s is not a file that --save-checkpoint wrote", check)
	}
	return file, nil
}

// write replaces the file at path whole or not at all.
func (f checkpointFile) write(path string) error {
	tmp, err := os.CreateTemp(filepath.Dir(path), ".checkpoint-*")
	if err == nil {
		defer os.Remove(tmp.Name())
		if err = errors.Join(terminal.NewPrinter(tmp).JSON(f), tmp.Sync(), tmp.Close()); err == nil {
			err = os.Rename(tmp.Name(), path)
		}
	}
	if err != nil {
		return fmt.Errorf("saving the checkpoint: %w", err)
	}
	return nil
}
