package auditlog_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/internal/auditlog"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

var (
	odd  = strings.Repeat("a", kv.IDLength)
	even = strings.Repeat("b", kv.IDLength)
)

// A diary is a log of numbered events. Event n is written at second n, for the
// request odd or even.
type diary struct {
	*auditlog.Log
	t     *testing.T
	space *kv.Space
}

func second(n int) kv.Instant { return kv.Instant(n) * kv.Instant(time.Second) }

// newDiary writes events 1 and 2 in format 1, and 3 and 4 in format 2.
func newDiary(t *testing.T) diary {
	space := &kv.Space{Store: store.NewMemory(nil), Keys: kv.NewKeys("shop"), Clock: &kv.Clock{}}
	d := diary{Log: auditlog.New(space), t: t, space: space}
	for i, format := range []int{1, 1, 2, 2} {
		require.NoError(t, d.add(format, i+1))
	}
	return d
}

func (d diary) add(format, n int, ops ...store.Op) error {
	return d.Write(d.t.Context(), format, second(n), func(entries *auditlog.Entries) ([]store.Op, error) {
		e := auditlog.Event{RequestID: []string{even, odd}[n%2], Text: fmt.Appendf(nil, `{"said":"text %d"}`, n)}
		e.ID, _ = entries.NextID(0)
		e.Facts = fmt.Appendf(nil, `{"request_id":%q,"n":%d}`, e.RequestID, n)
		entries.Add(e)
		return ops, nil
	})
}

// read returns the numbers of the events that q selects.
func (d diary) read(q auditlog.Query) (numbers []int) {
	for entry, err := range d.Read(d.t.Context(), q) {
		require.NoError(d.t, err)
		var e struct {
			N    int
			Said string
		}
		require.NoError(d.t, auditlog.Decode(entry, &e))
		require.Equal(d.t, fmt.Sprint("text ", e.N), e.Said)
		numbers = append(numbers, e.N)
	}
	return numbers
}

func (d diary) entries(prefix string) []store.Entry {
	entries, err := d.space.Store.Scan(d.t.Context(), kv.Under(prefix))
	require.NoError(d.t, err)
	return entries
}

// verify passes the earlier checkpoint through its text, as an operator does.
func (d diary) verify(earlier auditlog.Checkpoint) auditlog.Report {
	parsed, err := auditlog.ParseCheckpoint(earlier.String())
	require.NoError(d.t, err)
	report, err := d.Verify(d.t.Context(), parsed)
	require.NoError(d.t, err)
	return report
}

func TestReadSelectsFromBothFormats(t *testing.T) {
	d := newDiary(t)
	assert.Equal(t, []int{1, 2, 3, 4}, d.read(auditlog.Query{}))
	assert.Equal(t, []int{2, 3}, d.read(auditlog.Query{From: second(2), To: second(3)}))
	assert.Equal(t, []int{3, 1}, d.read(auditlog.Query{RequestID: odd, NewestFirst: true}))
}

func TestAnEventLandsOnlyWithWhatItDescribes(t *testing.T) {
	d := newDiary(t)
	assert.True(t, kv.IsConflict(d.add(2, 5, store.Put("thing", 2, nil).If(1))))
	require.NoError(t, d.add(2, 6, store.Put("thing", 1, nil).If(0)))
	assert.Equal(t, []int{1, 2, 3, 4, 6}, d.read(auditlog.Query{}))
	assert.Len(t, d.entries("thing"), 1)
	assert.Empty(t, d.verify(auditlog.Checkpoint{}).Problems)
}

func TestVerifyFindsAnyChangeToAnyEvent(t *testing.T) {
	replacing := func(old, replacement string) func(store.Entry) store.Op {
		return func(e store.Entry) store.Op {
			return store.Put(e.Key, e.N, bytes.Replace(e.Value, []byte(old), []byte(replacement), 1))
		}
	}
	changes := map[string]func(store.Entry) store.Op{
		"a fact is edited":   replacing(`"n":`, `"n":9`),
		"its text is edited": replacing("text", "lies"),
		"it is renumbered":   func(e store.Entry) store.Op { return store.Put(e.Key, e.N+1, e.Value) },
		"it is removed":      func(e store.Entry) store.Op { return store.Delete(e.Key) },
		"it is copied":       func(e store.Entry) store.Op { return store.Put(e.Key+"x", e.N, e.Value) },
	}
	for name, change := range changes {
		for i := range 4 {
			d := newDiary(t)
			require.NoError(t, d.space.Store.Write(t.Context(), change(d.entries(d.space.Keys.Events())[i])))
			assert.NotEmpty(t, d.verify(auditlog.Checkpoint{}).Problems, "event %d: %s", i+1, name)
		}
	}
}

func TestACheckpointOutlivesPruningButNotAReplacedLog(t *testing.T) {
	d := newDiary(t)
	checkpoint := d.verify(auditlog.Checkpoint{}).Checkpoint
	assert.NotEmpty(t, newDiary(t).verify(checkpoint).Problems)

	for _, cutoff := range []int{3, 4} {
		_, err := d.PruneBatch(t.Context(), second(cutoff))
		require.NoError(t, err)
		require.NoError(t, d.Retire(t.Context(), second(cutoff)))
		report := d.verify(checkpoint)
		assert.Empty(t, report.Problems)
		assert.EqualValues(t, cutoff, report.Pruned)
		assert.EqualValues(t, 4-cutoff, report.Events)
	}
	assert.Empty(t, d.entries(d.space.Keys.Heads()), "the chain is retired")
	assert.Empty(t, d.entries(d.space.Keys.EventsOf(odd)))

	require.NoError(t, d.add(2, 5))
	assert.Empty(t, d.verify(checkpoint).Problems)
}

func TestParseCheckpointRefusesOtherText(t *testing.T) {
	hash := strings.Repeat("0", 64)
	_, err := auditlog.ParseCheckpoint("v1,chain:1:" + hash + "\n")
	require.NoError(t, err)
	for _, text := range []string{"v3", "v2,chain:1:" + hash, "v1,chain:0:" + hash, "v1,chain:1:00", "v2,chain:1:" + hash + ":soon"} {
		_, err := auditlog.ParseCheckpoint(text)
		assert.Error(t, err, text)
	}
}
