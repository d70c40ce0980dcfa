package desk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/pgstore"
	"github.com/planapply/planapply/approval/sqlitestore"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
)

// A Location says where the store is.
type Location struct{ store, schema string }

// OpenStore is a store that its user must close.
type OpenStore interface {
	store.Store
	io.Closer
}

// Flags adds --store and --schema.
func (l *Location) Flags(cmd *cobra.Command) {
	cli.NameVar(cmd, &l.store, "store", "STORE", "a SQLite file, or a PostgreSQL URL or connection string (default $PLANAPPLY_STORE, or a file in your state folder)")
	cli.NameVar(cmd, &l.schema, "schema", "NAME", "the store's PostgreSQL schema (default $PLANAPPLY_SCHEMA, or planapply)")
}

// Given returns the store as the flag or the environment gives it. It may hold a password.
func (l *Location) Given() string { return cmp.Or(l.store, os.Getenv("PLANAPPLY_STORE")) }

// SchemaName returns the PostgreSQL schema that was given, if any.
func (l *Location) SchemaName() string { return cmp.Or(l.schema, os.Getenv("PLANAPPLY_SCHEMA")) }

var (
	postgresURL = regexp.MustCompile(`^postgres(ql)?://`)
	// A connection string starts with a keyword=value pair, and has a keyword of PostgreSQL's.
	startsWithPair  = regexp.MustCompile(`^\s*[a-z_]+\s*=`)
	postgresKeyword = regexp.MustCompile(`(^|\s)(host|hostaddr|port|dbname|database|user|password|passfile|service|ssl[a-z]+)\s*=`)
	// What may be a mistyped URL or connection string is no path: it is never printed or created.
	urlLike   = regexp.MustCompile(`(?is)://|password\s*=|^\s*(postgres(ql)?:|host=)|..:.*@`)
	pairsLike = regexp.MustCompile(`^[\w ]+=.*[;,&\s][\w ]+=`)
	// A shell would have removed these quotes, but a file of variables keeps them.
	quoted = regexp.MustCompile(`(?s)^\s*["'].*["']\s*$`)
)

// Postgres reports whether the store is in PostgreSQL.
func (l *Location) Postgres() bool {
	given := l.Given()
	if postgresURL.MatchString(given) {
		return true
	}
	return startsWithPair.MatchString(given) && postgresKeyword.MatchString(given)
}

// Path returns the file of a store that is not in PostgreSQL.
func (l *Location) Path() (string, error) {
	path := l.Given()
	switch {
	case quoted.MatchString(path):
		return "", cli.Usagef("the store has quotes round it, which would become part of a file's name; remove them")
	case urlLike.MatchString(path) || pairsLike.MatchString(path):
		return "", cli.Usagef("the store is not a path, a postgres:// URL or PostgreSQL's keyword=value pairs (it is not shown, as it may hold a password)")
	case l.schema != "":
		return "", cli.Usagef("--schema is for a store in PostgreSQL")
	case path == "":
		dir, err := stateDir()
		return filepath.Join(dir, "planapply", "approvals.db"), err
	case strings.HasPrefix(path, "~/"): // A client's configuration has no shell to expand it.
		home, err := os.UserHomeDir()
		return filepath.Join(home, path[2:]), err
	}
	return path, nil
}

func stateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", cli.Usagef("there is no default store, because %v; give --store", err)
	}
	switch runtime.GOOS {
	case "windows":
		return filepath.Join(home, "AppData", "Local"), nil
	case "darwin":
		return filepath.Join(home, "Library", "Application Support"), nil
	}
	return filepath.Join(home, ".local", "state"), nil
}

// String names the store, and never holds a password.
func (l *Location) String() string {
	if l.Postgres() {
		return "the PostgreSQL schema " + cmp.Or(l.SchemaName(), "planapply")
	}
	path, _ := l.Path() // Whoever opens it reports that.
	return path
}

// Open opens the store. Only with create does it make or migrate one.
func (l *Location) Open(ctx context.Context, create bool) (OpenStore, error) {
	s, err := l.open(ctx, create)
	missing := errors.Is(err, store.ErrNoStore)
	switch {
	case err == nil:
		return s, nil
	case missing && l.Given() == "":
		return nil, cli.Failf(approval.ErrNotFound, `there is no store at %s yet. "planapply serve" makes it when a client first starts it; name another with --store or PLANAPPLY_STORE`, l)
	case missing:
		return nil, cli.Failf(approval.ErrNotFound, `there is no store at %s. Check --store and PLANAPPLY_STORE, or make one with "planapply migrate"`, l)
	case errors.Is(err, store.ErrNeedsMigration):
		return nil, fmt.Errorf(`%w. Run "planapply migrate"`, err)
	}
	return nil, err
}

func (l *Location) open(ctx context.Context, create bool) (OpenStore, error) {
	if l.Postgres() {
		return pgstore.Open(ctx, l.Given(), &pgstore.Options{Schema: l.SchemaName(), MustExist: !create, NoMigrate: !create})
	}
	path, err := l.Path()
	if err != nil {
		return nil, err
	}
	return sqlitestore.Open(ctx, path, &sqlitestore.Options{MustExist: !create, NoMigrate: !create})
}
