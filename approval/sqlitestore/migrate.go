package sqlitestore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/planapply/planapply/approval/store"
)

// Migrations returns every migration, in order. They are the statements that
// [Open] runs, and a released one never changes.
//
// Each records its own version in SQLite's user_version. To migrate by hand, run
// those above the version found there. The version is checked only on opening.
func Migrations() []store.Migration { return slices.Clone(migrations) }

// applicationID, "plan" in ASCII, marks a file as a store.
const applicationID = 1886151022

// The table keeps its rowid. Without one, values would lie in the key's
// B-tree, and a search would load every large value that it passed.
var migrations = []store.Migration{{Version: 1, SQL: `PRAGMA application_id = 1886151022;
CREATE TABLE entries (
    key   TEXT    NOT NULL PRIMARY KEY,
    n     INTEGER NOT NULL CHECK (n > 0),
    value BLOB    NOT NULL
);
PRAGMA user_version = 1;
`}}

var errDamaged = errors.New("the file is damaged or is not a SQLite database")

// fullCheckSize is the size up to which Open reads a whole file for damage.
const fullCheckSize = 16 << 20

// migrate reads the version again, under the write lock: another process may
// have got there first.
func migrate(tx *sql.Tx) error {
	version, err := identify(tx)
	if err != nil {
		return err
	}
	for _, m := range migrations[version:] {
		if _, err := tx.Exec(m.SQL); err != nil {
			return fmt.Errorf("migration %d: %w", m.Version, err)
		}
	}
	return nil
}

// identify returns the store's version, which is 0 for an empty database.
func identify(tx *sql.Tx) (int, error) {
	var id, version, objects int
	err := tx.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &objects)
	switch {
	case err != nil:
		return 0, err
	case id == 0 && version == 0 && objects == 0:
		return 0, nil
	case id != applicationID:
		return 0, errors.New("the file is another program's database")
	case version < 1:
		return 0, fmt.Errorf("%w: it records no version", errDamaged)
	case version > len(migrations):
		return 0, fmt.Errorf("the store has version %d, from a newer release; this one knows up to %d", version, len(migrations))
	}
	return version, nil
}

// inspect returns the version of a sound store, and changes nothing.
func inspect(ctx context.Context, path string, size int64) (version int, err error) {
	if size > 0 && size < 512 { // SQLite would overwrite a file of one byte
		return 0, errDamaged
	}
	// A writable connection would fold a leftover log into the file, and a
	// read-only one would leave side files where there were none. The journal
	// of a file's first page is that of an interrupted Open, and must be undone.
	params := "mode=rw&_pragma=query_only(ON)"
	if exists(path+"-wal") || exists(path+"-journal") && size > pageSize {
		params = "mode=ro"
	}
	db := connect(path, params, 1)
	defer db.Close()
	err = whileBusy(ctx, func() error {
		tx, err := db.Begin()
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		if version, err = identify(tx); err != nil || version == 0 {
			return err
		}
		return check(tx, size)
	})
	return version, err
}

// check reads both ends of the table and of its index, and all of a small file.
func check(tx *sql.Tx, size int64) error {
	for _, order := range []string{"key", "key DESC", "rowid", "rowid DESC"} {
		if _, err := collect(tx.Query(`SELECT key, n, value FROM entries ORDER BY ` + order + ` LIMIT 1`)); err != nil {
			return fmt.Errorf("the table of entries cannot be read: %w", err)
		}
	}
	if size > fullCheckSize {
		return nil
	}
	var verdict string
	if err := tx.QueryRow(`PRAGMA quick_check(1)`).Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("%w: %q", errDamaged, verdict)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
