package operate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/pgstore"
	"github.com/planapply/planapply/approval/sqlitestore"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
)

// Migrate returns the command "planapply migrate".
func Migrate(a *cli.App) *cobra.Command {
	var (
		l     desk.Location
		sql   bool
		after uint
	)
	cmd := a.Command("migrate", `Create the store, or bring it up to this release's version.

That includes the data of every server in it. Stop their replicas of an earlier
release first: those cannot use the store afterwards.

With --sql it prints the statements for the store's kind and opens nothing, so
"--store postgres://" is enough.

With --json it prints {version}, or with --sql an array.`, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		all, err := migrations(&l)
		switch {
		case err != nil:
			return err
		case after > 0 && !sql:
			return cli.Usagef("--after goes with --sql")
		case after > uint(len(all)):
			return cli.Usagef("this release knows versions up to %d", len(all))
		case sql && a.JSON:
			return a.Out.JSON(all[after:])
		case sql:
			for _, m := range all[after:] {
				_, err = fmt.Fprintf(a.Out, "-- planapply, version %d\nBEGIN;\n%s\nCOMMIT;\n", m.Version, strings.TrimSpace(m.SQL))
			}
			return err
		}
		s, err := l.Open(ctx, true)
		if err != nil {
			return err
		}
		if err := errors.Join(upgradeServers(ctx, s), s.Close()); err != nil {
			return err
		}
		if a.JSON {
			return a.Out.JSON(map[string]int{"version": len(all)})
		}
		a.Out.Say("The store at %s is up to date, at version %d.", &l, len(all))
		return nil
	})
	l.Flags(cmd)
	cmd.Flags().BoolVar(&sql, "sql", false, "print the SQL and change nothing")
	cmd.Flags().UintVar(&after, "after", 0, "with --sql, only what a store at this `VERSION` lacks")
	return cmd
}

func upgradeServers(ctx context.Context, s store.Store) error {
	servers, err := approval.Servers(ctx, s)
	if err != nil {
		return err
	}
	for _, name := range servers {
		if err := approval.Upgrade(ctx, s, name); err != nil {
			return err
		}
	}
	return nil
}

func migrations(l *desk.Location) ([]store.Migration, error) {
	if l.Postgres() {
		return pgstore.Migrations(l.SchemaName())
	}
	_, err := l.Path()
	return sqlitestore.Migrations(), err
}
