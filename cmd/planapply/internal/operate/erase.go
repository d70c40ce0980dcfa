package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
)

// An erasure is one server's part of the command's work.
type erasure struct {
	Server string `json:"server"`
	approval.Erasure

	gate *approval.Gate
	opts approval.EraseOptions
}

type eraseCommand struct {
	app        *cli.App
	scope      desk.Scope
	by         cli.Reviewer
	containing []string
	yes        bool
	dryRun     bool
	skipScrub  bool
}

// Erase returns the command "planapply erase".
func Erase(a *cli.App) *cobra.Command {
	c := &eraseCommand{app: a}
	cmd := a.Command("erase [ID...]", `Remove what finished requests said, such as a customer's address.

Arguments, effects, results, summaries, reasons and comments go, for good, from
the requests, their events and their unsent notifications. Who, when, which
action, the amounts and the decision stay, and so do the trail's checkpoints.

It first lists what it would erase. Requests that are still open are left, with
exit code 4. If it is cut short, run it again. Last it rebuilds a SQLite file,
and the servers' writes wait for that. It cannot reach backups, logs, or what
was already sent.

With --json it prints an array, with an entry for each server.`, cobra.ArbitraryArgs, func(ctx context.Context, ids []string) error {
		if len(ids) == 0 && len(c.containing) == 0 {
			return cli.Usagef("give request ids, or --containing TEXT")
		}
		return c.scope.With(ctx, func(d *desk.Desk) error { return c.run(ctx, d, ids) })
	})
	c.scope.Flags(cmd)
	c.by.NameFlag(cmd)
	cmd.Flags().StringArrayVar(&c.containing, "containing", nil, "erase whatever holds this `TEXT`, in any letter case; may be repeated")
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "list what would be erased, and stop")
	cmd.Flags().BoolVar(&c.skipScrub, "skip-scrub", false, "do not rebuild a SQLite file, which then keeps the old bytes until the next erase")
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "erase without asking")
	return cmd
}

func (c *eraseCommand) run(ctx context.Context, d *desk.Desk, ids []string) error {
	all, err := c.plan(ctx, d, ids)
	if err != nil {
		return err
	}
	if c.app.JSON && c.dryRun {
		return c.app.Out.JSON(all)
	}
	out := c.app.Out
	if c.app.JSON {
		out = c.app.Err
	}
	if !c.app.JSON || !c.yes {
		// With --yes the output is likely to be logged, so it repeats nothing that is to be erased.
		if err := listErasures(ctx, out, all, !c.yes); err != nil || c.dryRun {
			return err
		}
	}
	if !c.yes {
		k := c.app.Keyboard()
		if k == nil {
			return cli.Usagef("nothing was erased: it cannot be brought back, and there is no terminal to ask on; give --yes")
		}
		if err := k.Confirm(ctx, eraseQuestion(all)); err != nil {
			return err
		}
	}
	return c.erase(ctx, d, all)
}

// plan makes a dry run on every server, so that none is erased from if any refuses.
func (c *eraseCommand) plan(ctx context.Context, d *desk.Desk, ids []string) ([]*erasure, error) {
	common := approval.EraseOptions{Containing: c.containing, By: c.by.In(""), DryRun: true, SkipScrub: true}
	if c.scope.Tenant.Given {
		common.Tenants = []string{c.scope.Tenant.Name}
	}
	named := map[string][]string{}
	for _, id := range ids {
		server, whole, err := findRequest(ctx, d, id, common.Tenants)
		if err != nil {
			return nil, err
		}
		named[server] = append(named[server], whole)
	}
	all := []*erasure{}
	for _, srv := range d.Servers {
		e := &erasure{Server: srv.Name, gate: srv.Gate, opts: common}
		e.opts.RequestIDs = named[srv.Name]
		if len(e.opts.RequestIDs) == 0 && len(c.containing) == 0 {
			continue
		}
		var err error
		if e.Erasure, err = srv.Gate.Erase(ctx, &e.opts); err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

// findRequest returns the server and the whole id of a request. One that was
// pruned is known only to its events, and only by its whole id.
func findRequest(ctx context.Context, d *desk.Desk, id string, tenants []string) (server, whole string, err error) {
	srv, r, findErr := d.Find(ctx, id)
	if findErr == nil || cli.FailureOf(findErr).Code != approval.ErrNotFound {
		return srv.Name, r.ID, findErr
	}
	id = strings.ToLower(id)
	for _, srv := range d.Servers {
		_, err := srv.Gate.Erase(ctx, &approval.EraseOptions{RequestIDs: []string{id}, Tenants: tenants, DryRun: true})
		if !errors.Is(err, approval.ErrNotFound) && !errors.Is(err, approval.ErrInvalidArguments) {
			return srv.Name, id, err
		}
	}
	return "", "", cli.Failf(approval.ErrNotFound, "%v. A pruned one needs its whole id, and a text to look for needs --containing", findErr)
}

// erase goes on past a server that fails, and scrubs the store once for all.
func (c *eraseCommand) erase(ctx context.Context, d *desk.Desk, all []*erasure) error {
	var failure, stillOpen error
	for _, e := range all {
		e.opts.DryRun = false
		var err error
		e.Erasure, err = e.gate.Erase(ctx, &e.opts)
		switch {
		case errors.Is(err, approval.ErrRunning):
			stillOpen = cmp.Or(stillOpen, err)
		case err != nil:
			failure = cmp.Or(failure, err)
			continue
		}
		if !c.app.JSON {
			reportErasure(c.app.Out, e)
		}
	}
	if scrubber, ok := d.Store.(store.Scrubber); ok && !c.skipScrub {
		if err := scrubber.Scrub(ctx); err != nil {
			failure = cmp.Or(failure, fmt.Errorf("the file may hold old bytes until you run this again: %w", err))
		}
	}
	if c.app.JSON {
		failure = cmp.Or(failure, c.app.Out.JSON(all))
	}
	return cmp.Or(failure, stillOpen)
}
