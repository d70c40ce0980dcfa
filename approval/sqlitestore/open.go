package sqlitestore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/planapply/planapply/approval/internal/groupcommit"
	"github.com/planapply/planapply/approval/store"
)

// Options configure [Open].
type Options struct {
	// MustExist makes Open return [store.ErrNoStore] rather than create a store.
	MustExist bool
	// NoMigrate makes Open return [store.ErrNeedsMigration] rather than create or
	// change tables, for those who run [Migrations] themselves.
	NoMigrate bool
}

const (
	// The writer has no busy_timeout, because whileBusy waits for its locks.
	writerParams = "mode=rw&_txlock=immediate&_pragma=synchronous(FULL)&_pragma=fullfsync(ON)" +
		"&_pragma=cache_size(-16384)&_pragma=wal_autocheckpoint(4096)&_pragma=journal_size_limit(67108864)"
	readerParams = "mode=rw&_pragma=busy_timeout(5000)&_pragma=query_only(ON)"

	pageSize = 4096
)

// Open opens the store in the file at path, which is a plain file name and not a
// URI. It runs the migrations that are due. If need be it creates the file, with
// mode 0600, and its folders, with 0700. An existing file keeps its mode. opts
// may be nil.
//
// A damaged file, another program's database or a store from a newer release
// gives an error and is left as it was. Open checks every page of a file of up to
// 16 MiB. In a larger one it checks the header and both ends of the table, and
// other damage fails the call that meets it. SQLite's "PRAGMA integrity_check"
// checks the rest.
func Open(ctx context.Context, path string, opts *Options) (*Store, error) {
	var o Options
	if opts != nil {
		o = *opts
	}
	s, err := open(ctx, path, o)
	if c := code(err); c == sqlite3.SQLITE_NOTADB || c == sqlite3.SQLITE_CORRUPT {
		err = fmt.Errorf("%w: %w", errDamaged, err)
	}
	if err != nil {
		return nil, fmt.Errorf("sqlitestore: open %q: %w", path, err)
	}
	return s, nil
}

func open(ctx context.Context, path string, o Options) (*Store, error) {
	if path == "" || path == ":memory:" {
		return nil, errors.New("a file name is needed; store.NewMemory makes a store in memory")
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, groupcommit.Timeout)
	defer cancel()
	path, size, err := locate(path, o)
	if err != nil {
		return nil, err
	}
	version, err := inspect(ctx, path, size)
	if err != nil {
		return nil, err
	}
	if err := o.allow(version); err != nil {
		return nil, err
	}

	w := &writer{db: connect(path, writerParams, 1)}
	s := &Store{
		readers: connect(path, readerParams, min(max(runtime.GOMAXPROCS(0), 4), 16)),
		writer:  w,
		queue:   groupcommit.NewQueue(w.commit),
	}
	if err := whileBusy(ctx, func() error { return s.setUp(ctx, version) }); err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// allow returns an error if o forbids opening a store of this version.
func (o Options) allow(version int) error {
	switch {
	case version == 0 && o.MustExist:
		return store.ErrNoStore
	case version < len(migrations) && o.NoMigrate:
		return fmt.Errorf("%w: it has version %d, and this release needs %d", store.ErrNeedsMigration, version, len(migrations))
	}
	return nil
}

// setUp turns the write-ahead log on, migrates from version, and prepares the statements.
func (s *Store) setUp(ctx context.Context, version int) error {
	w := s.writer
	var mode string
	if err := w.db.QueryRow(`PRAGMA journal_mode = WAL`).Scan(&mode); err != nil {
		return err
	}
	if mode != "wal" {
		return errors.New("the file system does not support SQLite's write-ahead log")
	}
	if version < len(migrations) {
		if err := transact(ctx, w.db, migrate); err != nil {
			return err
		}
	}
	var errs []error
	prepare := func(db *sql.DB, query string) *sql.Stmt {
		stmt, err := db.Prepare(query)
		errs = append(errs, err)
		return stmt
	}
	s.get = prepare(s.readers, getSQL)
	s.forward = prepare(s.readers, scanSQL+limitSQL)
	s.backward = prepare(s.readers, scanSQL+" DESC"+limitSQL)
	w.read = prepare(w.db, readSQL)
	w.put = prepare(w.db, putSQL)
	w.count = prepare(w.db, countSQL)
	w.remove = prepare(w.db, removeSQL)
	return errors.Join(errs...)
}

// creating keeps this process from locking a new file before its creator has
// closed it: on POSIX, closing any descriptor drops all of a process's locks
// on the file. For the same reason only SQLite opens a file that exists.
var creating sync.Mutex

// locate returns the file's real path and size, after creating it if o allows.
// SQLite gives its side files the same permissions.
func locate(path string, o Options) (resolved string, size int64, err error) {
	creating.Lock()
	defer creating.Unlock()
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := o.allow(0); err != nil {
			return "", 0, err
		}
		if err := create(path); err != nil {
			return "", 0, err
		}
		info, err = os.Stat(path)
	}
	if err != nil {
		return "", 0, err
	}
	if !info.Mode().IsRegular() {
		return "", 0, errors.New("it is not a regular file")
	}
	if resolved, err = filepath.EvalSymlinks(path); err != nil {
		return "", 0, err
	}
	resolved, err = filepath.Abs(resolved)
	return resolved, info.Size(), err
}

func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}

// A connector has a driver of its own, which hooks that the program registers
// for its other SQLite databases do not reach.
type connector string

func (c connector) Connect(context.Context) (driver.Conn, error) { return c.Driver().Open(string(c)) }
func (connector) Driver() driver.Driver                          { return &sqlite.Driver{} }

// connect returns a pool that opens its connections on first use.
func connect(path, params string, conns int) *sql.DB {
	u := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: params}
	db := sql.OpenDB(connector(u.String()))
	db.SetMaxOpenConns(conns)
	db.SetMaxIdleConns(conns)
	return db
}
