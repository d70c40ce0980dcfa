package compat

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
)

// A scene is one server in the fixtures of format 2. write made its data, and
// runs only under [TestGenerate]. check goes on from that data, ten seconds later.
type scene struct {
	write func(*stage)
	check func(*stage)
}

var scenes = map[string]scene{
	"batches":  {writeBatches, checkBatches},
	"repeats":  {writeRepeats, checkRepeats},
	"waits":    {writeWaits, checkWaits},
	"shown":    {writeShown, checkShown},
	"rules":    {writeRules, checkRules},
	"endings":  {writeEndings, checkEndings},
	"erasure":  {writeErasure, checkErasure},
	"notices":  {writeNotices, checkNotices},
	"slack":    {writeSlack, checkSlack},
	"origins":  {writeOrigins, checkOrigins},
	"proxy":    {writeProxy, checkProxy},
	"observed": {writeObserved, checkObserved},
}

const lastCheckpoint = "last checkpoint"

func writeScenes(t *testing.T, st store.Store) map[string]keepsakes {
	kept := map[string]keepsakes{}
	for _, name := range slices.Sorted(maps.Keys(scenes)) {
		s := newStage(t, st, name, keepsakes{})
		scenes[name].write(s)
		s.Tokens[lastCheckpoint] = s.verify("").Checkpoint
		s.stop()
		kept[name] = s.keepsakes
	}
	return kept
}

func newStage(t *testing.T, st store.Store, name string, kept keepsakes) *stage {
	s := &stage{t: t, ctx: t.Context(), name: name, store: st}
	s.keepsakes = keepsakes{IDs: map[string]string{}, Tickets: map[string]string{}, Tokens: map[string]string{}}
	maps.Copy(s.IDs, kept.IDs)
	maps.Copy(s.Tickets, kept.Tickets)
	maps.Copy(s.Tokens, kept.Tokens)
	t.Cleanup(s.stop)
	return s
}

func TestScenesOfFormat2GoOn(t *testing.T) {
	t.Parallel()
	onBothStores(t, "v2", func(t *testing.T, st store.Store, m manifest) {
		t.Parallel()
		require.NotEmpty(t, m.Scenes) // A scene that was added later is in a later fixture.
		for name, kept := range m.Scenes {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				s := newStage(t, st, name, kept)
				s.at(10 * time.Second)
				scenes[name].check(s)
				s.requireRan()
				require.NotEmpty(t, s.Tokens[lastCheckpoint])
				s.verify(s.Tokens[lastCheckpoint])
				s.requireAllIsPruned()
			})
		}
	})
}

// verify requires an intact audit trail.
func (s *stage) verify(checkpoint string) approval.Verification {
	s.t.Helper()
	v, err := s.gate.Verify(s.ctx, &approval.VerifyOptions{Checkpoint: checkpoint})
	require.NoError(s.t, err)
	require.Empty(s.t, v.Problems)
	return v
}

// requireAllIsPruned checks that a year later, pruning reaches every entry that a scene stored.
func (s *stage) requireAllIsPruned() {
	const year = 365 * 24 * time.Hour
	for _, elapsed := range []time.Duration{year, 2 * year} { // What still waits ends in the first round.
		s.at(elapsed)
		_, err := s.gate.Prune(s.ctx, &approval.PruneOptions{EventsBefore: made.Add(elapsed - time.Hour), By: ops})
		require.NoError(s.t, err)
	}
	require.Len(s.t, s.events("", approval.EventPruned), 1)
	// The pruning's own event and chain stay, as do pins and the counts of approvals in a row.
	lasting := []string{"e", "h", "p", "chains", "retired", "pins", "k"}
	prefix := "s/" + s.name + "/"
	for _, e := range entriesUnder(s.t, s.store, prefix) {
		kind, _, _ := strings.Cut(strings.TrimPrefix(e.Key, prefix), "/")
		require.Contains(s.t, lasting, kind, e.Key)
	}
}
