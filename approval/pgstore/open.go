package pgstore

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/planapply/planapply/approval/internal/groupcommit"
)

// Options configure [Open] and [New].
type Options struct {
	// Schema holds the store's tables and functions, and may hold others. It is taken
	// literally, case included. The default is "planapply".
	Schema string
	// MustExist gives [store.ErrNoStore] rather than create a store.
	MustExist bool
	// NoMigrate gives [store.ErrNeedsMigration] rather than create or change tables,
	// for those who run [Migrations] themselves.
	NoMigrate bool
}

// Open connects to the database at url and is otherwise like [New]. url is a
// postgres:// URL or a keyword=value string, as [pgxpool.ParseConfig] takes them.
// In a URL's password, percent-encode any of @ / ? # %. No error repeats the
// password.
//
// Of several hosts, the store uses the one that is the primary, and finds the new
// one after a failover.
func Open(ctx context.Context, url string, opts *Options) (*Store, error) {
	config, err := parse(url)
	if err != nil {
		return nil, wrap(err)
	}
	source, err := ownPools(config)
	if err != nil {
		return nil, wrap(err)
	}
	return open(ctx, source, opts)
}

// New opens the store in pool's database. It creates the schema if need be and
// runs the migrations that are due, also when replicas start together. opts may
// be nil. A standby server, tables of the store's names that it did not make, or
// a store from a newer release gives an error, and nothing is changed.
//
// The pool needs no special settings, and stays the caller's. But it may come to
// lead to a standby, or for three seconds be silent or have no connection free.
// The store then uses a pool of its own with the same settings for a minute, so
// leave room for that in max_connections. Unless the cause was a standby, it also
// resets the caller's pool.
func New(ctx context.Context, pool *pgxpool.Pool, opts *Options) (*Store, error) {
	if pool == nil {
		return nil, errors.New("pgstore: the pool is nil")
	}
	return open(ctx, borrowedPool(pool), opts)
}

// open returns the store that source leads to. It closes source if it fails.
func open(ctx context.Context, source *pools, opts *Options) (*Store, error) {
	var o Options
	if opts != nil {
		o = *opts
	}
	schema, err := schemaName(o.Schema)
	if err != nil {
		source.close()
		return nil, wrap(err)
	}
	s := &Store{pools: source, schema: schema, entries: pgx.Identifier{schema, entriesTable}.Sanitize()}
	s.queue = groupcommit.NewQueue(s.commit)
	// A migration takes as long as it takes, so only ctx bounds it.
	err = s.withConn(ctx, func(_ context.Context, conn *pgx.Conn) (again bool, err error) {
		err = s.setUp(ctx, conn, o)
		return conn.IsClosed(), err
	})
	if err != nil {
		source.close()
		return nil, fmt.Errorf("pgstore: open schema %q: %w", schema, err)
	}
	return s, nil
}

// parse also refuses the slips that move a password into the name of the host,
// user or database, which errors print. pgx's own error may quote the input.
func parse(url string) (*pgxpool.Config, error) {
	if strings.TrimSpace(url) == "" { // pgx would connect to a default server
		return nil, errors.New("the URL is empty")
	}
	errInvalid := errors.New("the URL is not valid (it is not shown, as it may hold a password): " +
		"expected postgres://user:password@host:port/database, with any of @ / ? # % in a password " +
		"percent-encoded, valid parameters and readable certificate files")
	if scheme, rest, ok := strings.Cut(url, "://"); ok && !strings.Contains(scheme, "=") {
		rest, _, _ = strings.Cut(rest, "?")
		authority, path, _ := strings.Cut(rest, "/")
		if scheme != "postgres" && scheme != "postgresql" || strings.Count(authority, "@") > 1 || strings.Contains(path, "@") {
			return nil, errInvalid
		}
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errInvalid
	}
	c := config.ConnConfig
	printed := []string{c.Host, c.User, c.Database}
	for name, value := range c.RuntimeParams {
		if strings.ContainsAny(name, ":@") {
			return nil, errInvalid
		}
		printed = append(printed, value)
	}
	if strings.Contains(strings.Join(printed, " "), "password=") {
		return nil, errInvalid
	}
	return config, nil
}
