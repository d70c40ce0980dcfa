package approval

import (
	"context"
	"slices"
	"sync"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// A pattern can have its stars anywhere, so no key finds the rules that name an
// action. Where there are many, a gate reads them all once, and remembers which
// do. Whoever adds or revokes a rule removes a version in the same write, which
// tells every replica to read again. The claim checks its rule all the same.

const (
	// fewRules is how many rules are simply read for every call.
	fewRules = 16
	// maxRememberedRules bounds a gate's memory of rules to some tens of megabytes.
	maxRememberedRules = 50_000
)

// naming returns the rules for one caller of r's tenant that name r's action,
// expired ones included. The result is shared, and must not be changed.
func (b *ruleBook) naming(ctx context.Context, caller string, r *record) ([]Rule, error) {
	prefix := b.space.Keys.CallerRules(r.Caller.Tenant, caller)
	namesAnother := func(rule Rule) bool { return !rule.namesAction(r) }

	first := kv.Under(prefix)
	first.Limit = fewRules + 1
	entries, err := b.space.Store.Scan(ctx, first)
	if err != nil {
		return nil, err
	}
	if len(entries) <= fewRules {
		return slices.DeleteFunc(b.decode(ctx, entries), namesAnother), nil
	}

	// The version is read first, so the rules are never older than it says.
	version, err := b.version(ctx, b.space.Keys.RulesVersion(r.Caller.Tenant, caller))
	if err != nil {
		return nil, err
	}
	query := ruleQuery{prefix: prefix, tool: r.Tool, advisory: r.Advisory}
	if known, ok := b.memory.get(query); ok && known.version == version {
		return known.rules, nil
	}
	all, err := b.load(ctx, prefix)
	if err != nil {
		return nil, err
	}
	rules := slices.Clone(slices.DeleteFunc(all, namesAnother)) // The copy lets the rest be freed.
	b.memory.put(query, foundRules{version: version, rules: rules})
	return rules, nil
}

// version returns the version at key, and makes one if there is none. After a
// lost race it returns one that is not stored, so nothing is remembered by it.
func (b *ruleBook) version(ctx context.Context, key string) (int64, error) {
	e, err := b.space.Get(ctx, key)
	if err != nil || e.N != 0 {
		return e.N, err
	}
	version := kv.NewVersion()
	return version, kv.IgnoreConflict(b.space.Store.Write(ctx, store.Put(key, version, nil).If(0)))
}

// markChanged returns the operation that must go with adding or removing rule.
func (b *ruleBook) markChanged(rule *Rule) store.Op {
	return store.Delete(b.space.Keys.RulesVersion(rule.Author.Tenant, rule.Principal))
}

// A ruleQuery asks which rules under a prefix name an action.
type ruleQuery struct {
	prefix   string
	tool     string
	advisory bool
}

// foundRules answer a ruleQuery for as long as the version stays the same.
type foundRules struct {
	version int64
	rules   []Rule
}

// A ruleMemory holds answers to ruleQueries, and forgets them all when it is full.
type ruleMemory struct {
	mu    sync.Mutex
	found map[ruleQuery]foundRules
	added int // Answers and rules put since it was last empty.
}

func (m *ruleMemory) get(query ruleQuery) (foundRules, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found, ok := m.found[query]
	return found, ok
}

func (m *ruleMemory) put(query ruleQuery, found foundRules) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.found == nil || m.added > maxRememberedRules {
		m.found = map[ruleQuery]foundRules{}
		m.added = 0
	}
	m.found[query] = found
	m.added += 1 + len(found.rules)
}
