package relay

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/planapply/planapply/internal/ask"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// This file carries a legacy upstream's questions to a modern client. The
// upstream keeps its call open while it asks, but the client's request ends with
// the question and is made again with the answer. So the work runs as a job,
// which is parked between the client's requests. The upstream gets it only once.

const (
	// parkedPrefix starts the requestState that names a parked job.
	parkedPrefix = "planapply-proxy."
	// rootsPause lets the upstream ask for the roots, or take them in, before a call that may depend on them.
	rootsPause = 200 * time.Millisecond
)

// carriers are the methods whose results can hold questions.
var carriers = []string{"tools/call", "prompts/get", "resources/read"}

var errNoAnswer = errors.New("the client did not answer")

// A job is the work for one request of the client's, over all of its rounds.
// One goroutine has it at a time: whoever takes it out of the relay's parked jobs.
type job struct {
	req     *Request
	ctx     context.Context
	cancel  context.CancelCauseFunc
	started bool

	done   chan struct{} // Closed when result and err are set.
	result json.RawMessage
	err    error

	asked  []*question // What the client was last sent. Each one's key is its index.
	expiry *time.Timer
}

// carryQuestions serves one round of a modern client's request to a legacy upstream.
func (r *Relay) carryQuestions(ctx context.Context, req *Request) (json.RawMessage, error) {
	if !slices.Contains(carriers, req.Method) {
		return r.keeper.Serve(ctx, req)
	}
	woken, leave := r.questions.offer()
	defer leave()
	j, err := r.jobFor(ctx, req)
	if err != nil {
		return nil, err
	}
	defer j.req.progress.redirect(nil)
	if r.questions.takeMissedRoots() {
		r.upstream.Notify(ctx, methodRootsChanged, nil)
		time.Sleep(rootsPause)
	}
	for {
		// Questions that are already waiting go first. The roots, which servers ask
		// for as they start, decide what a call may touch.
		if j.asked = r.questions.take(); j.asked != nil {
			return r.park(j), nil
		}
		if !j.started {
			j.started = true
			go r.work(j)
		}
		select {
		case <-woken:
		case <-j.done:
			return j.result, j.err
		case <-ctx.Done():
			j.cancel(context.Cause(ctx))
			<-j.done
			return j.result, j.err
		}
	}
}

func (r *Relay) work(j *job) {
	defer close(j.done)
	defer j.cancel(nil)
	j.result, j.err = r.keeper.Serve(j.ctx, j.req)
}

// jobFor returns a new job, or the parked one whose questions req answers.
func (r *Relay) jobFor(ctx context.Context, req *Request) (*job, error) {
	state := req.Params.Text("requestState")
	if !strings.HasPrefix(state, parkedPrefix) {
		j := &job{req: req, done: make(chan struct{})}
		j.ctx, j.cancel = context.WithCancelCause(r.life)
		return j, nil
	}
	found, _ := r.parked.Load(state)
	j, _ := found.(*job)
	if j == nil || !sameTarget(j.req, req) || !r.parked.CompareAndDelete(state, j) {
		return nil, InvalidParams("this requestState has expired, was used already, or is another request's. " +
			"The call that it belongs to may have run, so check before you make it again")
	}
	j.expiry.Stop()
	j.req.progress.redirect(req.Meta[progressKey])
	responses := req.Params.Object("inputResponses")
	for i, q := range j.asked {
		q.answered <- responses[strconv.Itoa(i)]
	}
	if !j.started {
		select {
		case <-time.After(rootsPause):
		case <-ctx.Done():
			j.cancel(nil)
			return nil, ctx.Err()
		}
	}
	return j, nil
}

func sameTarget(a, b *Request) bool {
	return a.Method == b.Method && a.Params.Text("name") == b.Params.Text("name") && a.Params.Text("uri") == b.Params.Text("uri")
}

// park keeps a job for the client's next round, and returns the result that asks its questions.
func (r *Relay) park(j *job) json.RawMessage {
	requests := wire.Object{}
	for i, q := range j.asked {
		params := wire.Parse(q.params)
		delete(params, "elicitationId") // Only the legacy era has it.
		requests.Set(strconv.Itoa(i), wire.Object{"method": wire.Encode(q.method), "params": params.JSON()})
	}
	state := parkedPrefix + rand.Text()
	j.expiry = time.AfterFunc(ask.DefaultLifetime, func() {
		if !r.parked.CompareAndDelete(state, j) {
			return
		}
		for _, q := range j.asked {
			q.answered <- nil
		}
		j.cancel(errNoAnswer)
	})
	r.parked.Store(state, j)
	return wire.Object{"resultType": wire.Encode("input_required"), "inputRequests": requests.JSON(), "requestState": wire.Encode(state)}.JSON()
}
