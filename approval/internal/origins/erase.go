package origins

import (
	"context"
	"path"

	"github.com/planapply/planapply/approval/internal/kv"
)

// RenameSources replaces each name of a source that matches, since a resource's
// URI can hold a person's address. What was read from there stays untrusted.
func RenameSources(ctx context.Context, space *kv.Space, matches func(source string) bool, to string) error {
	all := kv.Under(space.Keys.AllOriginSets())
	all.Limit = kv.BatchSize / 4 // A set can be large.
	for e, err := range space.Scan(ctx, all) {
		if err != nil {
			return err
		}
		prefix, _ := path.Split(e.Key)
		s := decodeSet(e, prefix)
		if s.Source == to || !matches(s.Source) {
			continue
		}
		s.Source = to
		// A conflict means that the set has just been removed or replaced.
		if err := kv.IgnoreConflict(space.Store.Write(ctx, s.put(prefix))); err != nil {
			return err
		}
	}
	return nil
}
