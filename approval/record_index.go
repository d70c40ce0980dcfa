package approval

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"net/url"
)

// A keyspace names one server's entries in the store. It is the whole layout:
//
//	servers/NAME              the server's settings
//	s/NAME/key                its generated key
//	s/NAME/r/ID               a request's record; N is a random version
//	s/NAME/r/ID/b             its body, written once
//	s/NAME/i/SCOPE/STATE/…    listings, in order of creation
//	s/NAME/d/DEADLINE+ID      waiting requests, by deadline
//	s/NAME/f/TIME+ID          finished requests, by time, each with its other keys
//	s/NAME/c/CALL             the latest ticketless request for a call
//	s/NAME/c/CALL/TIME+ID     how people lately decided that call
//	s/NAME/l/RESOURCE         the request that holds a resource
//	s/NAME/n/CALLER           a count of open requests
//	s/NAME/k/CALLER+TOOL      a count of approvals since the last rejection
//	s/NAME/g/TENANT/CALLER/ID a standing rule
//	s/NAME/u/BUDGET/SUBJECT/… a budget's total and its buckets
//	s/NAME/e/EVENT            an audit event; N is its place in its chain
//	s/NAME/r/ID/e/EVENT       a request's events
//	s/NAME/h/CHAIN, p/CHAIN   a chain's newest event, and its last pruned one
//	s/NAME/chains             a count of chains
//	s/NAME/w/SUBSCRIBER       when a subscriber was last seen
//	s/NAME/o/SUBSCRIBER/…     its undelivered events, by when they are due
//
// Text that a caller chooses appears in keys only as a [fingerprint].
type keyspace string

const serversPrefix = "servers/"

func newKeyspace(name string) keyspace { return keyspace("s/" + url.PathEscape(name) + "/") }

func (k keyspace) at(rest string) string { return string(k) + rest }

func (k keyspace) settings() string          { return serversPrefix + string(k[2:len(k)-1]) }
func (k keyspace) secret() string            { return k.at("key") }
func (k keyspace) record(id string) string   { return string(k) + "r/" + id }
func (k keyspace) body(id string) string     { return string(k) + "r/" + id + "/b" }
func (k keyspace) eventsOf(id string) string { return string(k) + "r/" + id + "/e/" }
func (k keyspace) deadlines() string         { return k.at("d/") }
func (k keyspace) finished() string          { return k.at("f/") }
func (k keyspace) slot(call string) string   { return string(k) + "c/" + call }
func (k keyspace) decided(call string) string {
	return string(k) + "c/" + call + "/"
}
func (k keyspace) open(p Principal) string  { return string(k) + "n/" + callerScope(p) }
func (k keyspace) rules() string            { return k.at("g/") }
func (k keyspace) budgets() string          { return k.at("u/") }
func (k keyspace) events() string           { return k.at("e/") }
func (k keyspace) heads() string            { return k.at("h/") }
func (k keyspace) floors() string           { return k.at("p/") }
func (k keyspace) chainCount() string       { return k.at("chains") }
func (k keyspace) subscribers() string      { return k.at("w/") }
func (k keyspace) outbox(sub string) string { return string(k) + "o/" + sub + "/" }

func (k keyspace) resource(r *record) string {
	return string(k) + "l/" + fingerprint(r.Caller.Tenant, r.Resource)
}

func (k keyspace) streak(r *record) string {
	return string(k) + "k/" + fingerprint(r.Caller.Tenant, r.Caller.ID, r.Tool, kindOf(r.Advisory))
}

// listing returns the prefix of the requests of a scope in a state, or in any
// state if it is empty.
func (k keyspace) listing(scope string, s State) string {
	return string(k) + "i/" + scope + "/" + string(s) + "/"
}

// everyone is the scope of all tenants. The empty tenant has no listings of
// its own, which spares a single-tenant server a third of them.
const everyone = "*"

func tenantScope(tenant string) string {
	if tenant == "" {
		return everyone
	}
	return fingerprint(tenant)
}

func callerScope(p Principal) string { return fingerprint(p.Tenant, p.ID) }

func kindOf(advisory bool) string {
	if advisory {
		return "advisory"
	}
	return "gated"
}

// fingerprint hashes length-prefixed parts to 144 bits of key-safe text.
func fingerprint(parts ...string) string {
	buf := make([]byte, 0, 256)
	for _, p := range parts {
		buf = append(binary.AppendUvarint(buf, uint64(len(p))), p...)
	}
	sum := sha256.Sum256(buf)
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}
