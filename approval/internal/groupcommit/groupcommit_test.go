package groupcommit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/planapply/planapply/approval/store"
)

// A group has the effect, and the conflicts, of its writes one after another.
func TestResolve(t *testing.T) {
	keys := []string{"a", "b", "c"}
	ops := rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) store.Op {
		key := rapid.SampledFrom(keys).Draw(t, "key")
		value := []byte(rapid.SampledFrom([]string{"", "x", "y"}).Draw(t, "value"))
		n := rapid.Int64Range(0, 2).Draw(t, "n")
		o := rapid.SampledFrom([]store.Op{
			store.Check(key), store.Delete(key), store.Put(key, n+1, value), store.Add(key, n-1, value),
		}).Draw(t, "op")
		return rapid.SampledFrom([]store.Op{o, o, o.If(n)}).Draw(t, "condition")
	}), 1, 3, func(o store.Op) string { return o.Key })

	rapid.Check(t, func(t *rapid.T) {
		ctx := t.Context()
		serial, batched := store.NewMemory(nil), store.NewMemory(nil)
		for range 10 {
			var g Group
			for _, ops := range rapid.SliceOfN(ops, 1, 6).Draw(t, "writes") {
				g.writes = append(g.writes, &write{ctx: ctx, ops: ops})
			}
			stored := map[string]int64{}
			entries, err := batched.Get(ctx, g.Reads()...)
			require.NoError(t, err)
			for _, e := range entries {
				stored[e.Key] = e.N
			}
			g.Resolve(nil) // an earlier attempt leaves no trace
			for _, c := range g.Resolve(stored) {
				require.NotNil(t, c.Value)
				o := store.Put(c.Key, c.N, c.Value)
				if c.N == 0 {
					o = store.Delete(c.Key)
				} else if c.KeepValue {
					o = store.Add(c.Key, c.N-stored[c.Key], nil).IfBetween(1, 1000)
				}
				require.NoError(t, batched.Write(ctx, o))
			}
			for _, w := range g.writes {
				require.Equal(t, serial.Write(ctx, w.ops...), w.leftOut)
			}
			want, _ := serial.Get(ctx, keys...)
			got, _ := batched.Get(ctx, keys...)
			require.Equal(t, fmt.Sprint(want), fmt.Sprint(got))
		}
	})
}

// A rig is a queue whose commits take a second of a synctest bubble's time.
type rig struct {
	*Queue
	commits [][]string
}

func newRig(outcome func(keys []string) error) *rig {
	r := &rig{}
	r.Queue = NewQueue(func(ctx context.Context, g *Group) error {
		r.commits = append(r.commits, g.Keys())
		g.Resolve(nil)
		time.Sleep(time.Second)
		if outcome != nil {
			return outcome(g.Keys())
		}
		return ctx.Err()
	})
	return r
}

func (r *rig) start(ctx context.Context, o store.Op) <-chan error {
	done := make(chan error, 1)
	go func() { done <- r.Write(ctx, []store.Op{o}) }()
	synctest.Wait()
	return done
}

func put(key string) store.Op { return store.Put(key, 1, nil).If(0) }

func TestWaitingWritesShareACommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, r, began := t.Context(), newRig(nil), time.Now()
		lone, a, again, b := r.start(ctx, put("lone")), r.start(ctx, put("a")), r.start(ctx, put("a")), r.start(ctx, put("b"))
		big := r.start(ctx, store.Put("big", 1, make([]byte, maxBytes+1)))
		require.NoError(t, <-lone)
		require.Equal(t, time.Second, time.Since(began), "a lone write waits for nothing but its commit")
		require.NoError(t, errors.Join(<-a, <-b, <-big))
		require.Equal(t, &store.ConflictError{Key: "a"}, <-again)
		require.Equal(t, [][]string{{"lone"}, {"a", "b"}, {"big"}}, r.commits)
	})
}

func TestRejectedWriteFailsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		errBad := errors.New("bad")
		r := newRig(func(keys []string) error {
			if slices.Contains(keys, "bad") {
				return Rejected(errBad)
			}
			return nil
		})
		results := map[string]<-chan error{}
		for _, key := range []string{"first", "a", "b", "bad", "c", "d"} {
			results[key] = r.start(t.Context(), put(key))
		}
		require.ErrorIs(t, <-results["bad"], errBad)
		delete(results, "bad")
		for key, result := range results {
			require.NoError(t, <-result, key)
		}
	})
}

func TestDoubtfulCommitIsNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		errLost := errors.New("connection lost")
		ctx, r := t.Context(), newRig(func([]string) error { return errLost })
		for _, result := range []<-chan error{r.start(ctx, put("first")), r.start(ctx, put("a")), r.start(ctx, put("a"))} {
			require.Equal(t, errLost, <-result)
		}
		require.Equal(t, [][]string{{"first"}, {"a"}}, r.commits)
	})
}

func TestCancelHarmsNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(nil)
		early, cancelEarly := context.WithCancel(t.Context())
		late, cancelLate := context.WithCancel(t.Context())
		first, waiting := r.start(t.Context(), put("first")), r.start(early, put("waiting"))
		running, neighbour := r.start(late, put("running")), r.start(t.Context(), put("neighbour"))
		began := time.Now()
		cancelEarly()
		require.ErrorIs(t, <-waiting, context.Canceled)
		require.NoError(t, <-first)
		synctest.Wait()
		cancelLate()
		require.ErrorIs(t, <-running, context.Canceled)
		require.Equal(t, time.Second, time.Since(began))
		require.NoError(t, <-neighbour)
		require.Equal(t, [][]string{{"first"}, {"neighbour", "running"}}, r.commits)
	})
}

func TestAWriteAbandonedWhileItsGroupWaitsIsLeftOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var written []string
		r := &rig{Queue: NewQueue(func(_ context.Context, g *Group) error {
			time.Sleep(time.Second) // for the locks
			for _, change := range g.Resolve(nil) {
				written = append(written, change.Key)
			}
			return nil
		})}
		brief, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		first := r.start(t.Context(), put("first"))
		impatient := r.start(brief, put("impatient"))
		neighbour := r.start(t.Context(), put("neighbour"))
		require.ErrorIs(t, <-impatient, context.DeadlineExceeded)
		require.NoError(t, errors.Join(<-first, <-neighbour))
		require.Equal(t, []string{"first", "neighbour"}, written)
	})
}

// The caller may see its result and the end of its context at the same moment.
func TestAWriteThatWasLeftOutIsNotAcknowledged(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	w := &write{ctx: ctx, ops: []store.Op{put("k")}, done: make(chan error, 1)}
	NewQueue(func(_ context.Context, g *Group) error {
		cancel()
		require.True(t, g.Abandoned())
		require.Empty(t, g.Resolve(nil))
		return nil
	}).run([]*write{w})
	require.ErrorIs(t, <-w.done, context.Canceled)
}

func TestClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, r, began := t.Context(), newRig(nil), time.Now()
		running, waiting := r.start(ctx, put("running")), r.start(ctx, put("waiting"))
		r.Close()
		require.Equal(t, time.Second, time.Since(began))
		require.NoError(t, <-running)
		require.ErrorIs(t, <-waiting, ErrClosed)
		require.ErrorIs(t, <-r.start(ctx, put("late")), ErrClosed)
	})
}
