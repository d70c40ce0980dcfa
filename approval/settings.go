package approval

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// storeFormat numbers the keys and values that the engine stores. Format 2
// adds to format 1: the index of intents, events whose text can be erased,
// retired audit chains, and the features that a record names.
const storeFormat = 2

// settings are what a server publishes for the gates that attach to it.
type settings struct {
	Format    int           `json:"format"`
	Name      string        `json:"name"`
	Budgets   []Budget      `json:"budgets,omitempty"`
	Retention time.Duration `json:"retention"`
	// Policy is nil if the server has no policy file.
	Policy *policySettings `json:"policy,omitempty"`

	version int64 // The entry's N; 0 if the server has never started.
}

// readSettings refuses data of a newer format than this release knows.
func readSettings(ctx context.Context, space *kv.Space) (settings, error) {
	e, err := space.Get(ctx, space.Keys.Settings())
	if err != nil || e.N == 0 {
		return settings{}, err
	}
	s := settings{version: e.N}
	if err := kv.Decode(e, &s); err != nil {
		return settings{}, err
	}
	if s.Format > storeFormat {
		return settings{}, fmt.Errorf("its data has format %d, from a newer release; this one reads up to %d", s.Format, storeFormat)
	}
	return s, nil
}

// replace returns the operation that puts next in the place of s.
func (s settings) replace(keys kv.Keys, next settings) store.Op {
	value, _ := json.Marshal(next) // Strings and integers always encode.
	return store.Put(keys.Settings(), kv.NewVersion(), value).If(s.version)
}

func (s settings) equal(other settings) bool {
	return s.Format == other.Format && s.Retention == other.Retention && slices.Equal(s.Budgets, other.Budgets) &&
		reflect.DeepEqual(s.Policy, other.Policy)
}

// lostIn names what a server had in s and would not have in next.
func (s settings) lostIn(next settings) []string {
	var lost []string
	for _, old := range s.Budgets {
		i := slices.IndexFunc(next.Budgets, func(b Budget) bool { return b.id() == old.id() })
		switch {
		case i < 0:
			lost = append(lost, fmt.Sprintf("the budget of %s was dropped", old))
		case next.Budgets[i].Limit != old.Limit:
			lost = append(lost, fmt.Sprintf("the budget of %s now has a limit of %d", old, next.Budgets[i].Limit))
		}
	}
	if s.Policy != nil && next.Policy == nil {
		lost = append(lost, "the policy file was dropped")
	}
	if next.Retention < s.Retention {
		lost = append(lost, fmt.Sprintf("the retention shrank from %v to %v", s.Retention, next.Retention))
	}
	return lost
}

// Servers returns the names of the servers that have used s, for [Options.Attach].
func Servers(ctx context.Context, s store.Store) ([]string, error) {
	var names []string
	space := kv.Space{Store: s}
	for e, err := range space.Scan(ctx, kv.Under(kv.ServersPrefix)) {
		if err != nil {
			return nil, fmt.Errorf("approval: listing servers: %w", err)
		}
		// The name comes from the key, so that one damaged entry hides no server.
		names = append(names, kv.ServerIn(e.Key))
	}
	return names, nil
}
