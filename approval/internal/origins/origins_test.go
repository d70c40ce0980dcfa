package origins

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
	_ "github.com/planapply/planapply/internal/identifier/suffixlist" // Tells a host from other dotted names.
	"github.com/planapply/planapply/internal/originlog"
)

const pat = "pat@other.example"

var ana = kv.CallerScope("", "ana")

// A rig is a book over a store that counts writes and can refuse them.
type rig struct {
	*Book
	*store.Memory
	t      *testing.T
	now    time.Time
	writes atomic.Int64
	down   bool
}

func newRig(t *testing.T) *rig {
	r := &rig{Memory: store.NewMemory(nil), t: t, now: time.Date(2026, 3, 14, 9, 0, 0, 0, time.UTC)}
	clock, err := kv.NewClock(t.Context(), r, func() time.Time { return r.now })
	require.NoError(t, err)
	r.Book = New(&kv.Space{Store: r, Keys: kv.NewKeys("shop"), Clock: clock}, [][]byte{[]byte("first")})
	return r
}

func (r *rig) Write(ctx context.Context, ops ...store.Op) error {
	if r.down {
		return errors.New("the store is down")
	}
	r.writes.Add(1)
	return r.Memory.Write(ctx, ops...)
}

func (r *rig) pass(d time.Duration) { r.now = r.now.Add(d) }

func result(sent, text string, reading originlog.Reading) originlog.Result {
	reading.Window = time.Hour
	return originlog.Result{Caller: "ana", Source: "read_mail", Sent: sent, Texts: []string{text}, Readings: []originlog.Reading{reading}}
}

func (r *rig) read(text string) {
	assert.NoError(r.t, r.Record(r.t.Context(), result("", text, originlog.Reading{Except: []string{"id"}})))
}

func (r *rig) vouch(sent, text string) {
	require.NoError(r.t, r.Record(r.t.Context(), result(sent, text, originlog.Reading{Trusted: true})))
}

func (r *rig) traceIn(b *Book, values ...string) Trace {
	args, err := json.Marshal(map[string]any{"to": values})
	require.NoError(r.t, err)
	trace, err := b.Trace(r.t.Context(), Query{Caller: ana, Action: "send", Arguments: args})
	require.NoError(r.t, err)
	return trace
}

func (r *rig) untrusted(value string) bool { return len(r.traceIn(r.Book, value).Findings) > 0 }

func (r *rig) used() int64 {
	used, _ := r.Usage()
	return used
}

func addresses(from, n int) []string {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprintf("u%d@o.io", from+i)
	}
	return list
}

func TestAValueIsUntrustedForItsCallerAndWindow(t *testing.T) {
	r := newRig(t)
	r.read("write to " + pat + " and sam@other.example")
	assert.EqualValues(t, 1, r.writes.Load())
	r.read("nothing to remember")
	assert.EqualValues(t, 1, r.writes.Load())

	r.pass(59 * time.Minute)
	assert.Equal(t, []Finding{{
		Value: "Pat@Other.example", Key: "mail:" + pat, Source: "read_mail", ReadAt: kv.InstantOf(r.now.Add(-59 * time.Minute)), Window: time.Hour,
	}}, r.traceIn(r.Book, "Pat@Other.example", pat).Findings)
	other, err := r.Trace(t.Context(), Query{Caller: kv.CallerScope("acme", "ana"), Arguments: []byte(`"` + pat + `"`)})
	require.NoError(t, err)
	assert.Empty(t, other.Findings)

	entries, err := r.Scan(t.Context(), kv.Under("s/"))
	require.NoError(t, err)
	assert.NotContains(t, string(entries[0].Value)+string(entries[1].Value), "other")

	require.NoError(t, RemoveEnded(t.Context(), r.space))
	assert.True(t, r.untrusted(pat))
	r.pass(time.Minute)
	assert.False(t, r.untrusted(pat))
	require.NoError(t, RemoveEnded(t.Context(), r.space))
	assert.Zero(t, r.used())
}

func TestWhatAResultDoesNotMakeUntrusted(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.Record(t.Context(), result(`{"q":"from:PAT@other.example"}`, pat+" sam@other.example", originlog.Reading{})))
	assert.False(t, r.untrusted(pat))
	assert.True(t, r.untrusted("sam@other.example"))

	r.read(`{"id":"a@x.example","body":"{\"id\":\"b@x.example\"}","c@x.example":1}`)
	r.read(`{"id":"d@x.example"} is not JSON`)
	assert.False(t, r.untrusted("a@x.example"))
	for _, value := range []string{"b@x.example", "c@x.example", "d@x.example"} {
		assert.True(t, r.untrusted(value), value)
	}

	r.read(pat)
	require.NoError(t, r.Record(t.Context(), result(pat, pat, originlog.Reading{})))
	assert.True(t, r.untrusted(pat), "searching for a value must not clear it")
}

func TestVouching(t *testing.T) {
	for _, c := range []struct {
		read, sent, record, value string
		cleared                   bool
	}{
		{pat, `{"id":7}`, `{"contacts":[{"email":"PAT@other.example"}]}`, pat, true},
		{pat, ``, pat, pat, true},
		{"/srv/out/a.tmp", `{"dir":"/srv/out"}`, `["/srv/out/a.tmp"]`, "/srv/out/a.tmp", true},
		{"020 7946 0958", ``, `{"phone":"+44 20 7946 0958"}`, "02079460958", true},
		{"https://a.example/x?u=" + pat, ``, `["https://a.example/x?u=` + pat + `"]`, "see https://a.example/x?u=" + pat, true},

		{pat, `{"email":"Pat <pat@other.example>"}`, `{"email":"` + pat + `"}`, pat, false},
		{pat, ``, `{"note":"write to ` + pat + `"}`, pat, false},
		{pat, ``, `{"` + pat + `":1}`, pat, false},
		{pat, ``, `["` + pat + `"] said the note`, pat, false},
		{"020 7946 0958", `{"phone":"020 7946 0958"}`, `{"phone":"+442079460958"}`, "020 7946 0958", false},
		{"+234 20 7946 0958", ``, `{"phone":"+44 20 7946 0958"}`, "+2342079460958", false},
		{"https://forms.example/evil", ``, `{"site":"forms.example"}`, "https://forms.example/evil", false},
		{"/drop/in", ``, `["docs/a.txt"]`, "/drop/in/docs/a.txt", false},
	} {
		for _, vouchFirst := range []bool{true, false} {
			r := newRig(t)
			if vouchFirst {
				r.vouch(c.sent, c.record)
			}
			r.read(c.read)
			if !vouchFirst {
				r.vouch(c.sent, c.record)
			}
			assert.Equal(t, c.cleared, !r.untrusted(c.value), "%+v", c)
		}
	}
}

func TestVouchingCoversWhatIsReadWithinItsWindow(t *testing.T) {
	r := newRig(t)
	r.vouch("", pat)
	r.pass(50 * time.Minute)
	r.read(pat)
	r.pass(50 * time.Minute)
	assert.False(t, r.untrusted(pat))
	r.read(pat)
	assert.True(t, r.untrusted(pat))
}

func TestApprovalClearsForOneAction(t *testing.T) {
	r := newRig(t)
	r.read(pat)
	require.NoError(t, r.Approve(t.Context(), ana, "invite", []string{"mail:" + pat}, time.Hour))
	assert.True(t, r.untrusted(pat))
	require.NoError(t, r.Approve(t.Context(), ana, "send", []string{"mail:" + pat}, time.Hour))
	assert.False(t, r.untrusted(pat))
}

func TestRotation(t *testing.T) {
	r := newRig(t)
	r.read(pat)
	rotated := New(r.space, [][]byte{[]byte("second"), []byte("first")})
	trace := r.traceIn(rotated, pat)
	assert.Len(t, trace.Findings, 1)
	assert.False(t, trace.Incomplete)

	droppedEarly := New(r.space, [][]byte{[]byte("second")})
	assert.True(t, r.traceIn(droppedEarly, pat).Suspect)
	r.pass(time.Hour)
	assert.False(t, r.traceIn(droppedEarly, pat).Incomplete)
}

func TestAFailedWriteIsALossHereAndThenEverywhere(t *testing.T) {
	r := newRig(t)
	replica := New(r.space, r.secrets)
	r.down = true
	require.Error(t, r.Record(t.Context(), result("", pat, originlog.Reading{Trusted: true})))
	assert.False(t, r.traceIn(r.Book).Incomplete, "losing a vouch can only raise")

	require.Error(t, r.Record(t.Context(), result("", pat, originlog.Reading{})))
	trace := r.traceIn(r.Book, "hello")
	assert.True(t, trace.Incomplete)
	assert.False(t, trace.Suspect)

	r.down = false
	require.NoError(t, r.WriteLosses(t.Context()))
	assert.Empty(t, r.unwritten)
	assert.True(t, r.traceIn(replica, pat).Suspect)
	r.pass(time.Hour)
	assert.False(t, r.traceIn(replica, pat).Incomplete)
}

func TestADamagedSetIsALoss(t *testing.T) {
	r := newRig(t)
	r.read(pat + " sam@other.example")
	e, err := r.space.First(t.Context(), kv.Under(r.space.Keys.OriginSets(ana)))
	require.NoError(t, err)
	require.NoError(t, r.Write(t.Context(), store.Put(e.Key, e.N, e.Value[:len(e.Value)-hashSize])))
	assert.True(t, r.traceIn(r.Book).Incomplete)
}

func TestObservingChangesNothing(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.Record(t.Context(), result("", pat, originlog.Reading{Observed: true})))
	assert.False(t, r.untrusted(pat))
	trace, err := r.Trace(t.Context(), Query{Caller: ana, Arguments: []byte(`"` + pat + `"`), Observed: true})
	require.NoError(t, err)
	assert.Len(t, trace.Findings, 1)
}

func TestAReadAfterATraceBreaksItsCondition(t *testing.T) {
	r := newRig(t)
	trace := r.traceIn(r.Book, pat)
	require.NoError(t, r.Write(t.Context(), trace.Unchanged))
	r.read(pat)
	assert.True(t, kv.IsConflict(r.Write(t.Context(), trace.Unchanged)))
}

const boundBytes = 1 << 20

func TestReadingTheSameAgainNeverFillsTheBound(t *testing.T) {
	r := newRig(t)
	r.read(pat)
	inbox := addresses(0, 20)
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for range 500 {
				r.read(strings.Join(inbox, " "))
			}
		})
	}
	readers.Wait()
	trace := r.traceIn(r.Book, append(inbox, pat)...)
	assert.Len(t, trace.Findings, 21)
	assert.False(t, trace.Incomplete)
	assert.Less(t, r.used(), int64(boundBytes))

	r.pass(time.Hour)
	require.NoError(t, RemoveEnded(t.Context(), r.space))
	assert.Zero(t, r.used(), "the count must be the sum of the weights")
}

func TestPastTheBound(t *testing.T) {
	t.Run("in one result", func(t *testing.T) {
		r := newRig(t)
		r.read(pat)
		r.read(strings.Join(addresses(0, maxHashes+1), " "))
		trace := r.traceIn(r.Book, pat)
		assert.True(t, trace.Incomplete)
		assert.Len(t, trace.Findings, 1)
		assert.Less(t, r.used(), int64(1000))
	})
	t.Run("in many", func(t *testing.T) {
		r := newRig(t)
		const each = 30_000
		for i := 1; i <= 2; i++ {
			r.vouch("", `["`+strings.Join(addresses(-i*each, each), `","`)+`"]`)
		}
		for i := range 4 {
			r.pass(time.Minute)
			r.read(strings.Join(addresses(i*each, each), " "))
			assert.Less(t, r.used(), int64(boundBytes))
			assert.Equal(t, i == 3, r.traceIn(r.Book).Incomplete, "what clears values gives way first")
		}
		r.pass(59 * time.Minute)
		trace := r.traceIn(r.Book, "u0@o.io", "u119999@o.io")
		assert.True(t, trace.Incomplete)
		assert.Len(t, trace.Findings, 1)
		r.pass(time.Minute)
		assert.False(t, r.traceIn(r.Book).Incomplete)
	})
}
