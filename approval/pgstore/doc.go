// Package pgstore keeps a gate's data in PostgreSQL, for servers with many
// replicas. [Open] a store, and give it to the gate:
//
//	s, err := pgstore.Open(ctx, os.Getenv("DATABASE_URL"), nil)
//	...
//	gate, err := approval.New(ctx, &approval.Options{Store: s})
//
// [New] uses a pool that the program already has.
//
// # Tables and grants
//
// The store is two tables, planapply_entries and planapply_migrations, and two
// PL/pgSQL functions, planapply_read and planapply_write, which run with the
// caller's rights. Spent ticket ids have keys that start with "spent/". A role
// that does not migrate needs only these grants, and EXECUTE on the functions if
// that was revoked from PUBLIC:
//
//	GRANT USAGE ON SCHEMA planapply TO app;
//	GRANT SELECT ON planapply.planapply_migrations TO app;
//	GRANT SELECT, INSERT, UPDATE, DELETE ON planapply.planapply_entries TO app;
//
// # Writes
//
// A write returns once its commit is synced. It sets synchronous_commit to on,
// unless that is remote_apply, and the server's fsync must be on. Writes that
// arrive during a commit share the next one, and one that conflicts fails alone.
//
// A commit takes a transaction-level advisory lock for each of its keys, so
// replicas wait for each other only on shared keys. Past 512 keys it locks the
// whole store. A write waits at most 30 seconds for its locks, and is dropped if
// its caller gives up first. The server ends a transaction that is idle for 10
// seconds, which frees a frozen replica's locks.
//
// A commit whose outcome is in doubt is reported as an error, and never repeated.
// That covers one with no answer for 10 seconds, and one whose wait for a
// synchronous standby was cancelled: PostgreSQL then shows it to readers,
// although a failover would lose it.
//
// # Connections
//
// The store uses one connection at a time for writes, and one for each concurrent
// read. It has no named statements, session settings, session locks or LISTEN, so
// it works behind a transaction pooler, with a pgx pool on default settings.
// Statement pooling does not work, and reads must never be routed to a standby.
//
// Calls fail while the server is down, and work again without reopening the
// store. After a failover or a change in a firewall, open connections may go
// silent while new ones work. When none has answered for three seconds, the store
// moves to new connections, and repeats the reads and the writes that had not
// begun to commit.
package pgstore
