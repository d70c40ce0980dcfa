package kv

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"net/url"
	"strings"

	"github.com/planapply/planapply/approval/store"
)

// Keys names one server's entries. This is the whole layout:
//
//	servers/NAME              the server's settings, with the format of its data
//	s/NAME/key                its generated ticket key
//	s/NAME/pins               the tool definitions that its proxy trusts (format 2)
//
//	s/NAME/r/ID               a request's record; N is a random version
//	s/NAME/r/ID/b             its body
//	s/NAME/r/ID/m             where Slack shows it
//	s/NAME/i/SCOPE/STATE/…    listings, in order of creation
//	s/NAME/d/DEADLINE+ID      waiting requests, by deadline
//	s/NAME/f/TIME+ID          finished requests, by time, each with its other keys
//	s/NAME/c/CALL             the latest ticketless request for a call
//	s/NAME/c/CALL/TIME+ID     how people decided the requests of a call, or of an intent
//	s/NAME/j/CALLER+TOOL/…    a caller's rejected requests for an action (format 2)
//	s/NAME/m/INTENT/…         the requests of one intent or key, by how far they got (format 2)
//	s/NAME/once/TIME+ID       which of those entries to remove when a Once ends (format 2)
//	s/NAME/remind/TIME+ID     queued requests, by when their reminder is due (format 2)
//	s/NAME/erasing/ID         requests whose erasure has begun and not ended (format 2)
//	s/NAME/erased/TIME+ID     erased requests, by when their fingerprints go (format 2)
//	s/NAME/l/RESOURCE         the request that holds a resource
//	s/NAME/n/CALLER           a count of open requests
//	s/NAME/k/CALLER+TOOL      a count of approvals since the last rejection
//
//	s/NAME/g/TENANT/CALLER/ID a standing rule
//	s/NAME/gv/CALLER          a version of those, where they are many (format 2)
//	s/NAME/u/BUDGET/SUBJECT/… a budget's total and its buckets
//	s/NAME/ut/TENANT/…        which of those accounts are a tenant's principals' (format 2)
//	s/NAME/read/CALLER/TIME+… hashes of what a caller has read, by when they end (format 2)
//	s/NAME/reads/CALLER       the sum of their weights (format 2)
//
//	s/NAME/e/EVENT            an audit event; N is its place in its chain
//	s/NAME/r/ID/e/EVENT       a request's events
//	s/NAME/h/CHAIN, p/CHAIN   a chain's newest event, and its last pruned one
//	s/NAME/chains             a count of chains
//	s/NAME/retired            a count of the events of chains pruned whole (format 2)
//
//	s/NAME/w/SUBSCRIBER       when a subscriber was last seen
//	s/NAME/o/SUBSCRIBER/…     its undelivered events, by when they are due
//
// Text that a caller chooses appears in keys only as a [Fingerprint].
type Keys struct {
	name   string
	prefix string
}

// ServersPrefix is the prefix of every server's settings.
const ServersPrefix = "servers/"

// NewKeys returns the keys of the server of the given name.
func NewKeys(server string) Keys {
	name := url.PathEscape(server)
	return Keys{name: name, prefix: "s/" + name + "/"}
}

// ServerIn returns the name of the server whose settings are at key.
func ServerIn(key string) string {
	name, _ := url.PathUnescape(strings.TrimPrefix(key, ServersPrefix)) // NewKeys escaped it.
	return name
}

// Settings is the key of what the server publishes about itself.
func (k Keys) Settings() string { return ServersPrefix + k.name }

// TicketKey is the key of the server's generated ticket key.
func (k Keys) TicketKey() string { return k.prefix + "key" }

// Pins is the key of the tool definitions that the server's proxy trusts.
func (k Keys) Pins() string { return k.prefix + "pins" }

// Record is the key of a request's record.
func (k Keys) Record(id string) string { return k.prefix + "r/" + id }

// Body is the key of a request's arguments and effect.
func (k Keys) Body(id string) string { return k.prefix + "r/" + id + "/b" }

// Messages is the key that says where Slack shows a request.
func (k Keys) Messages(id string) string { return k.prefix + "r/" + id + "/m" }

// Erasing is the prefix of the requests whose erasure has begun and not ended.
func (k Keys) Erasing() string { return k.prefix + "erasing/" }

// Fingerprinted is the prefix of the erased requests that still have their fingerprints.
func (k Keys) Fingerprinted() string { return k.prefix + "erased/" }

// Listing is the prefix of the requests of a scope in a state, or in any state
// if that is empty.
func (k Keys) Listing(scope, state string) string { return k.prefix + "i/" + scope + "/" + state + "/" }

// Deadlines is the prefix of the waiting requests.
func (k Keys) Deadlines() string { return k.prefix + "d/" }

// Finished is the prefix of the finished requests.
func (k Keys) Finished() string { return k.prefix + "f/" }

// Slot is the key that names the latest ticketless request for a call.
func (k Keys) Slot(call string) string { return k.prefix + "c/" + call }

// Decisions is the prefix of people's decisions on the requests of one call or intent.
func (k Keys) Decisions(fingerprint string) string { return k.prefix + "c/" + fingerprint + "/" }

// Rejections is the prefix of a caller's rejected requests for an action.
func (k Keys) Rejections(tenant, caller, tool, kind string) string {
	return k.prefix + "j/" + Fingerprint(tenant, caller, tool, kind) + "/"
}

// OnceEnds is the prefix of the lists of entries that go when a Once has ended.
func (k Keys) OnceEnds() string { return k.prefix + "once/" }

// Reminders is the prefix of the queued requests that have a reminder to come.
func (k Keys) Reminders() string { return k.prefix + "remind/" }

// Intent is the prefix of the requests of one intent.
func (k Keys) Intent(intent string) string { return k.prefix + "m/" + intent + "/" }

// Resource is the key that names the holder of a resource.
func (k Keys) Resource(tenant, resource string) string {
	return k.prefix + "l/" + Fingerprint(tenant, resource)
}

// OpenCount is the key that counts a caller's open requests.
func (k Keys) OpenCount(tenant, caller string) string {
	return k.prefix + "n/" + CallerScope(tenant, caller)
}

// Streak is the key that counts approvals of a caller's action in a row.
func (k Keys) Streak(tenant, caller, tool, kind string) string {
	return k.prefix + "k/" + Fingerprint(tenant, caller, tool, kind)
}

// Rules is the prefix of all standing rules.
func (k Keys) Rules() string { return k.prefix + "g/" }

// TenantRules is the prefix of one tenant's rules.
func (k Keys) TenantRules(tenant string) string { return k.Rules() + Fingerprint(tenant) + "/" }

// CallerRules is the prefix of the rules that name one caller. Those for a
// whole tenant name the empty caller.
func (k Keys) CallerRules(tenant, caller string) string {
	return k.TenantRules(tenant) + Fingerprint(caller) + "/"
}

// RulesVersion is the key that is removed whenever the [Keys.CallerRules] change.
func (k Keys) RulesVersion(tenant, caller string) string {
	return k.prefix + "gv/" + Fingerprint(tenant, caller)
}

// Budgets is the prefix of all budgets' accounts.
func (k Keys) Budgets() string { return k.prefix + "u/" }

// AccountLists is the prefix of every tenant's list of accounts.
func (k Keys) AccountLists() string { return k.prefix + "ut/" }

// TenantAccounts is the prefix of the list of the accounts of a tenant's principals.
func (k Keys) TenantAccounts(tenant string) string {
	return k.AccountLists() + Fingerprint(tenant) + "/"
}

// OriginSets is the prefix of what is remembered of a caller's reading. caller
// is a [CallerScope].
func (k Keys) OriginSets(caller string) string { return k.prefix + "read/" + caller + "/" }

// AllOriginSets is the prefix of every caller's.
func (k Keys) AllOriginSets() string { return k.prefix + "read/" }

// OriginWeights is the prefix of the counts that bound those, one for each caller.
func (k Keys) OriginWeights() string { return k.prefix + "reads/" }

// Events is the prefix of the audit events.
func (k Keys) Events() string { return k.prefix + "e/" }

// EventsOf is the prefix of the index of one request's events.
func (k Keys) EventsOf(id string) string { return k.prefix + "r/" + id + "/e/" }

// Heads is the prefix of the audit chains' newest links.
func (k Keys) Heads() string { return k.prefix + "h/" }

// Floors is the prefix of the audit chains' last pruned links.
func (k Keys) Floors() string { return k.prefix + "p/" }

// ChainCount is the key that counts the audit chains.
func (k Keys) ChainCount() string { return k.prefix + "chains" }

// Retired is the key that counts the events of retired audit chains.
func (k Keys) Retired() string { return k.prefix + "retired" }

// Subscribers is the prefix of the subscribers.
func (k Keys) Subscribers() string { return k.prefix + "w/" }

// Outboxes is the prefix of all undelivered events.
func (k Keys) Outboxes() string { return k.prefix + "o/" }

// Outbox is the prefix of a subscriber's undelivered events.
func (k Keys) Outbox(subscriber string) string { return k.prefix + "o/" + subscriber + "/" }

// Everyone is the scope of the listings that hold all tenants.
const Everyone = "*"

// TenantScope is the scope of a tenant's listings. The empty tenant has none
// of its own, which spares a server with one tenant a third of the entries.
func TenantScope(tenant string) string {
	if tenant == "" {
		return Everyone
	}
	return Fingerprint(tenant)
}

// CallerScope is the scope of one caller's listings.
func CallerScope(tenant, caller string) string { return Fingerprint(tenant, caller) }

// Fingerprint hashes parts to 144 bits of text that is safe in a key. Each
// part is preceded by its length, so no two lists of parts read alike.
func Fingerprint(parts ...string) string {
	input := make([]byte, 0, 256)
	for _, part := range parts {
		input = binary.AppendUvarint(input, uint64(len(part)))
		input = append(input, part...)
	}
	sum := sha256.Sum256(input)
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}

// IDLength and IDAlphabet describe a request's id, which is the text of a ticket.ID.
const (
	IDLength   = 26
	IDAlphabet = "abcdefghijklmnopqrstuvwxyz234567"
)

// LooksLikeID reports whether s is a request's id, or the start of one, and so
// is safe to put in a key.
func LooksLikeID(s string) bool {
	return s != "" && len(s) <= IDLength && strings.Trim(s, IDAlphabet) == ""
}

// IDIn returns the request id that ends the key of an index entry.
func IDIn(e store.Entry) string { return e.Key[max(0, len(e.Key)-IDLength):] }
