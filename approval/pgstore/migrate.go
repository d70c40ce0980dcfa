package pgstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/planapply/planapply/approval/store"
)

// Migrations returns every migration for a store in schema, in order; "" means
// the default of [Options.Schema]. They are the statements that [New] runs, and a
// released one never changes.
//
// Each records its own version in planapply_migrations. To migrate by hand, run
// those above the version found there. The version is checked only on opening.
func Migrations(schema string) ([]store.Migration, error) {
	schema, err := schemaName(schema)
	if err != nil {
		return nil, wrap(err)
	}
	all := make([]store.Migration, len(migrations))
	for i := range all {
		all[i] = store.Migration{Version: i + 1, SQL: inSchema(migrations[i], schema)}
	}
	return all, nil
}

const (
	entriesTable  = "planapply_entries"
	versionsTable = "planapply_migrations"

	// The tables as inspect describes them.
	entriesColumns  = "key text C, n bigint, value bytea"
	versionsColumns = "version bigint, applied_at timestamp with time zone"

	createSchema = "CREATE SCHEMA IF NOT EXISTS {schema};\n"
)

// Scans pass over deleted rows until a vacuum, which by default would wait for
// a fifth of the table to die.
//
// A write's statements are in functions because PostgreSQL then keeps their
// plans, which behind a pooler no prepared statement can. A kept plan must not
// be the scan that suits a table that is still empty.
var migrations = []string{createSchema + `CREATE TABLE {schema}.planapply_migrations (
    version    bigint PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE {schema}.planapply_entries (
    key   text COLLATE "C" PRIMARY KEY,
    n     bigint NOT NULL CHECK (n > 0),
    value bytea NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0.01);
CREATE FUNCTION {schema}.planapply_read(store bigint, locks bigint[], keys text[]) RETURNS TABLE (key text, n bigint)
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off
AS $planapply$
BEGIN
    -- For this transaction: a synced commit, and a bound on how long a frozen replica keeps its locks.
    PERFORM set_config('synchronous_commit',
            CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true),
        set_config('idle_in_transaction_session_timeout', '10s', true),
        pg_advisory_xact_lock_shared(store);
    PERFORM pg_advisory_xact_lock(id) FROM unnest(locks) AS id;
    RETURN QUERY SELECT e.key, e.n FROM {schema}.planapply_entries AS e WHERE e.key = ANY(keys);
END
$planapply$;
CREATE FUNCTION {schema}.planapply_write(removed text[], keys text[], ns bigint[], bodies bytea[], kept text[]) RETURNS void
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off
AS $planapply$
BEGIN
    DELETE FROM {schema}.planapply_entries WHERE key = ANY(removed);
    INSERT INTO {schema}.planapply_entries AS e (key, n, value) SELECT unnest(keys), unnest(ns), unnest(bodies)
    ON CONFLICT (key) DO UPDATE SET n = excluded.n,
        value = CASE WHEN e.key = ANY(kept) THEN e.value ELSE excluded.value END;
END
$planapply$;
INSERT INTO {schema}.planapply_migrations (version) VALUES (1);
`}

func inSchema(script, schema string) string {
	return strings.ReplaceAll(script, "{schema}", pgx.Identifier{schema}.Sanitize())
}

// schemaName refuses what PostgreSQL would silently shorten or change.
func schemaName(name string) (string, error) {
	if len(name) > 63 || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return "", fmt.Errorf("schema %.80q is not printable text of at most 63 bytes", name)
	}
	if strings.Contains(name, "$planapply$") { // it would end a function's body
		return "", fmt.Errorf("schema %q contains $planapply$", name)
	}
	return cmp.Or(name, "planapply"), nil
}

// setUp brings the store to this release's version, as far as o allows. A
// store that is up to date needs neither a lock nor the right to write.
func (s *Store) setUp(ctx context.Context, conn *pgx.Conn, o Options) error {
	version, _, err := s.inspect(ctx, conn)
	switch {
	case err != nil || version == len(migrations):
		return err
	case version == 0 && o.MustExist:
		return store.ErrNoStore
	case o.NoMigrate:
		return fmt.Errorf("%w: it has version %d, and this release needs %d", store.ErrNeedsMigration, version, len(migrations))
	}
	if _, err := send(ctx, conn, sql(beginSQL), s.lockWholeStore()); err != nil {
		return err
	}
	version, schemaExists, err := s.inspect(ctx, conn) // another replica may have got there first
	if err != nil {
		return err
	}
	for i := version; i < len(migrations); i++ {
		script := migrations[i]
		if schemaExists { // even IF NOT EXISTS needs the right to create schemas
			script = strings.TrimPrefix(script, createSchema)
		}
		if err := conn.PgConn().Exec(ctx, inSchema(script, s.schema)).Close(); err != nil {
			return fmt.Errorf("migration %d: %w", i+1, err)
		}
	}
	return conn.PgConn().Exec(ctx, "COMMIT").Close()
}

const inspectSQL = `SELECT
	EXISTS (SELECT FROM pg_namespace WHERE nspname = $1),
	min(columns) FILTER (WHERE relname = $2),
	min(columns) FILTER (WHERE relname = $3),
	(SELECT count(*) FROM pg_proc p JOIN pg_namespace s ON s.oid = p.pronamespace
		WHERE s.nspname = $1 AND p.proname IN ('planapply_read', 'planapply_write'))
FROM (
	SELECT c.relname, string_agg(concat_ws(' ', a.attname, format_type(a.atttypid, NULL), l.collname), ', '
		ORDER BY a.attnum) AS columns
	FROM pg_class c
	JOIN pg_namespace s ON s.oid = c.relnamespace
	JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
	LEFT JOIN pg_collation l ON l.oid = a.attcollation
	WHERE s.nspname = $1 AND c.relname IN ($2, $3)
	GROUP BY c.relname
) AS tables`

// inspect returns the version of a sound store, or 0 if there is none.
func (s *Store) inspect(ctx context.Context, conn *pgx.Conn) (version int, schemaExists bool, err error) {
	rows, err := send(ctx, conn, sql(inspectSQL, text(s.schema), text(entriesTable), text(versionsTable)))
	if err != nil {
		return 0, false, err
	}
	schemaExists = rows[0][0][0] == 1
	entries := string(rows[0][1])
	versions := string(rows[0][2])
	functions := toInt(rows[0][3])
	errForeign := fmt.Errorf("the tables %s and %s are damaged or another program's", entriesTable, versionsTable)
	switch {
	case entries == "" && versions == "":
		return 0, schemaExists, nil
	case versions != versionsColumns:
		return 0, false, errForeign
	}
	rows, err = send(ctx, conn, sql(`SELECT coalesce(max(version), 0) FROM `+s.named(versionsTable)))
	if err != nil {
		return 0, false, err
	}
	version = int(toInt(rows[0][0]))
	switch {
	case version > len(migrations):
		return 0, false, fmt.Errorf("the store has version %d, from a newer release; this one knows up to %d", version, len(migrations))
	case version < 1 || entries != entriesColumns:
		return 0, false, errForeign
	case functions != 2:
		return 0, false, errors.New("the store is damaged: the function planapply_read or planapply_write is missing")
	}
	return version, true, nil
}
