package approval

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
)

// WorkOptions configure [Op.Work].
type WorkOptions struct {
	// RetryAfter is the pause before trying again a request that is still
	// approved but could not start, such as for a held resource (30 seconds).
	RetryAfter time.Duration
	// Concurrency is how many requests the worker runs at a time (1). One
	// counts until its Apply returns or times out.
	Concurrency int
	// OnlyPending leaves alone a request whose caller last heard, from
	// [Op.Apply] or [Op.Run], that it could not start. That caller may have got
	// the job done another way. It can still run the request by calling again.
	OnlyPending bool
}

// Work runs each request of the action that is or becomes approved, as
// [Op.Resume] would, because the chat has often ended by the time a reviewer
// says yes. Any number of workers and callers can race: one runs it, and a
// caller who comes back gets the result. It leaves a request of another
// [Action.Version] to the workers of that version.
//
// It starts nothing while the operator has turned the action's tool off: in the
// policy file, by PLANAPPLY_READ_ONLY or PLANAPPLY_DISABLED_TOOLS, or with the
// options of an adapter's Protect, which must then be called before Work. If
// another server of the same gate still offers the tool, a call there starts the
// worker again.
//
// If the action has a Reconcile, Work also asks it about each unknown request,
// with pauses that grow from a second to an hour.
//
// Work returns when ctx ends or the gate closes. Failures go to the audit
// trail and the log. Hooks get ctx's values. opts may be nil.
func (op *Op[In, E, R]) Work(ctx context.Context, opts *WorkOptions) {
	w := &worker{g: op.g, act: &op.act, tries: map[string]*workerTry{}}
	if opts != nil {
		w.opts = *opts
	}
	w.opts.RetryAfter = cmp.Or(max(0, w.opts.RetryAfter), 30*time.Second)
	w.slots = make(chan struct{}, max(1, w.opts.Concurrency))
	w.disabledByEnv = op.g.disabledByEnv(ctx)
	w.run(ctx)
}

type worker struct {
	g             *Gate
	act           *untypedAction
	opts          WorkOptions
	disabledByEnv []string

	slots chan struct{} // It holds a value for each job that is running.
	jobs  sync.WaitGroup

	mu    sync.Mutex
	tries map[string]*workerTry // By state and request id.
}

// A workerTry is what a worker remembers of a request while it stays in one state.
type workerTry struct {
	due   kv.Instant
	pause time.Duration // The last pause after a Reconcile that found nothing.
}

func (w *worker) run(ctx context.Context) {
	if !w.g.life.begin() {
		return
	}
	defer w.g.life.end()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.g.life.open, cancel)()
	defer w.jobs.Wait()

	for {
		pause := kv.PollInterval
		if err := w.round(ctx); err != nil && ctx.Err() == nil {
			w.g.report.fault(ctx, "looking for approved requests failed", err)
			pause = time.Second
		}
		if !kv.Sleep(ctx, pause) {
			return
		}
	}
}

// round starts a job for each request that is due.
func (w *worker) round(ctx context.Context) error {
	states := []State{StateApproved}
	if w.act.reconcile != nil {
		states = append(states, StateUnknown)
	}
	listed := map[string]*workerTry{}
	for _, state := range states {
		ids, err := w.g.records.idsIn(ctx, w.g.space.Keys.Listing(kv.Everyone, string(state)))
		if err != nil {
			return err
		}
		for _, id := range ids {
			key := string(state) + "/" + id
			listed[key] = cmp.Or(w.tries[key], &workerTry{})
			if err := w.startIfDue(ctx, id, state, listed[key]); err != nil {
				return err
			}
		}
	}
	w.tries = listed
	return nil
}

func (w *worker) startIfDue(ctx context.Context, id string, state State, try *workerTry) error {
	w.mu.Lock()
	due := w.g.space.Now() >= try.due
	if due {
		try.due = kv.EndOfTime // Until its job says when.
	}
	w.mu.Unlock()
	if !due {
		return nil
	}
	select {
	case w.slots <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	w.jobs.Go(func() {
		defer func() { <-w.slots }()
		next := w.job(ctx, id, state, try)
		w.mu.Lock()
		defer w.mu.Unlock()
		try.due = next
	})
	return nil
}

// job does what a request that was listed in a state calls for, and returns
// when to look at it again if it stays there.
func (w *worker) job(ctx context.Context, id string, listed State, try *workerTry) kv.Instant {
	space := w.g.space
	r, err := w.g.records.load(ctx, id)
	switch {
	case err != nil:
		if ctx.Err() == nil && !w.g.records.goneOrUnreadable(ctx, err) {
			w.g.report.fault(ctx, "reading a request for a worker failed", err)
		}
		return space.Now().Add(w.opts.RetryAfter)
	case !w.act.planned(r) || w.act.differenceFrom(r) != "":
		return kv.EndOfTime
	case r.State != listed:
		return 0
	}

	c := newCall(w.g, w.act, r.Caller, nil)
	c.rec = r
	c.resuming = true
	c.worker = &w.opts
	if listed == StateUnknown {
		if c.admit() == nil && space.Now() >= c.reconcileAt(r) {
			if _, err := c.reconcile(ctx, r); err != nil {
				c.fault(ctx, "recording what Reconcile found failed", r, err)
			}
			try.pause = min(max(time.Second, 2*try.pause), time.Hour)
		}
		// If it is too soon, Apply may return before that time comes.
		return space.Now().Add(max(time.Second, try.pause))
	}
	if c.mayWork() && !w.isDisabled(ctx) {
		if last := c.admitAndDrive(ctx); last.err != nil {
			_ = c.refuse(ctx, last.err) // It audits the refusal, and nobody is there to hear it.
		}
	}
	return space.Now().Add(w.opts.RetryAfter)
}

// mayWork reports whether the call's worker, if it has one, may act on its
// request as that now stands. It is asked before every step, since the request
// can change between them.
func (c *call) mayWork() bool {
	if c.worker == nil {
		return true
	}
	hidden := c.act.hiddenBy(c.policyFile().Enforced())
	return c.rec.State.Waiting() && !hidden && (!c.worker.OnlyPending || !c.rec.CallerTurnedAway)
}
