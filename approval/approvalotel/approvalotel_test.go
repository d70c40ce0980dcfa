package approvalotel

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
)

// Everything that must stay out of telemetry holds this word.
const private = "private"

var caller = approval.Principal{ID: private + "-caller", Tenant: private + "-tenant"}

type rig struct {
	*testing.T
	clock    approvaltest.Clock
	reader   *sdkmetric.ManualReader
	spans    *tracetest.SpanRecorder
	traces   *sdktrace.TracerProvider
	observer *Observer
	gate     *approval.Gate
}

func newRig(t *testing.T, tools ...string) *rig {
	r := &rig{T: t, reader: sdkmetric.NewManualReader(), spans: tracetest.NewSpanRecorder()}
	r.traces = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(r.spans))
	var err error
	r.observer, err = New(&Options{
		MeterProvider: sdkmetric.NewMeterProvider(sdkmetric.WithReader(r.reader)), TracerProvider: r.traces, Tools: tools,
	})
	require.NoError(t, err)
	r.gate = approvaltest.NewGate(t, &approval.Options{
		Now: r.clock.Now, OnEvent: r.observer.OnEvent, Limits: approval.Limits{RefusalEvents: 10},
	})
	return r
}

// action takes three seconds, and ends with the given error.
func (r *rig) action(name string, verdict approval.Verdict, end error) approval.Action[string, string, string] {
	return approval.Action[string, string, string]{
		Name: name,
		Plan: func(_ context.Context, _ approval.Call, in string) (string, error) { return in, nil },
		Describe: func(e string) approval.Impact {
			return approval.Impact{Summary: "Pay " + e, Resource: e, Amounts: approval.Amounts{"cents": 250}}
		},
		RequiresApproval: func(context.Context, approval.Call, string) (approval.Verdict, error) { return verdict, nil },
		Apply: func(_ context.Context, _ approval.Call, e string) (string, error) {
			r.clock.Advance(3 * time.Second)
			return e, end
		},
	}
}

func (r *rig) collect() (data metricdata.ResourceMetrics) {
	require.NoError(r, r.reader.Collect(r.Context(), &data))
	return data
}

// sums returns a counter's or a histogram's sums, by the value of one attribute.
// A key with no dot is one of planapply's own.
func (r *rig) sums(name, by string) map[string]float64 {
	if !strings.Contains(by, ".") {
		by = "planapply." + by
	}
	sums := map[string]float64{}
	add := func(attrs attribute.Set, n float64) {
		v, _ := attrs.Value(attribute.Key(by))
		sums[v.AsString()] += n
	}
	for _, m := range r.collect().ScopeMetrics[0].Metrics {
		if m.Name != "planapply."+name {
			continue
		}
		switch data := m.Data.(type) {
		case metricdata.Sum[int64]:
			for _, p := range data.DataPoints {
				add(p.Attributes, float64(p.Value))
			}
		case metricdata.Histogram[float64]:
			for _, p := range data.DataPoints {
				add(p.Attributes, p.Sum)
			}
		}
	}
	return sums
}

func (r *rig) requireNothingPrivate() {
	all := fmt.Sprintf("%+v %+v", r.collect(), tracetest.SpanStubsFromReadOnlySpans(r.spans.Ended()))
	require.Contains(r, all, "planapply.tool", "the dump shows attributes")
	require.NotContains(r, all, private)
}

func TestAnApprovedCall(t *testing.T) {
	r := newRig(t)
	op := approval.Bind(r.gate, r.action("pay", approval.Ask(private), nil))
	p := approvaltest.NeedsPerson(t, op, caller, private, "")
	r.clock.Advance(time.Minute)
	reviewer := approval.Principal{ID: private, Tenant: caller.Tenant}
	require.NoError(t, r.gate.Approve(t.Context(), p.RequestID, approval.Review{By: reviewer, Reason: private}))
	ctx, call := r.traces.Tracer("test").Start(t.Context(), "tools/call")
	for range 2 {
		_, err := op.Apply(ctx, caller, p.Ticket, &approval.CallOptions{Task: private, Client: private})
		require.NoError(t, err)
	}
	call.End()

	require.Equal(t, map[string]float64{"planned": 1, "queued": 1, "approved": 1, "running": 1, "applied": 1, "replayed": 1}, r.sums("events", "event"))
	require.Equal(t, map[string]float64{"pay": 6}, r.sums("events", "tool"))
	require.Equal(t, map[string]float64{"pay": 6}, r.sums("events", "gen_ai.tool.name"))
	require.Equal(t, map[string]float64{"": 6}, r.sums("events", "error.type"))
	require.Equal(t, map[string]float64{"cents": 250}, r.sums("amount", "unit"), "a replay adds nothing")
	require.Equal(t, map[string]float64{"reviewer": 60}, r.sums("decision.duration", "via"))
	require.Equal(t, map[string]float64{"applied": 3}, r.sums("run.duration", "event"))

	spans := r.spans.Ended()
	require.Len(t, spans, 3)
	decision, run := spans[0], spans[1]
	require.Equal(t, time.Minute, decision.EndTime().Sub(decision.StartTime()))
	require.Equal(t, 3*time.Second, run.EndTime().Sub(run.StartTime()))
	require.Equal(t, call.SpanContext(), run.Parent())
	require.Equal(t, codes.Unset, run.Status().Code)
	require.Contains(t, run.Attributes(), attribute.String("planapply.request_id", p.RequestID))
	require.Contains(t, run.Attributes(), attribute.String("gen_ai.tool.name", "pay"))
	var events []string
	for _, e := range spans[2].Events() {
		events = append(events, e.Name)
	}
	require.Equal(t, []string{"planapply.running", "planapply.applied", "planapply.replayed"}, events)
	r.requireNothingPrivate()
}

func TestEveryEndingClosesItsAttempt(t *testing.T) {
	for kind, c := range map[string]struct {
		end    error
		status codes.Code
	}{
		"failed":  {errors.New(private), codes.Error},
		"unknown": {approval.Unknown(errors.New(private)), codes.Error},
		"stale":   {approval.Stale(private), codes.Unset},
		"paused":  {approval.Pause(), codes.Unset},
	} {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t)
			_, err := approval.Bind(r.gate, r.action("pay", approval.Allow(), c.end)).Run(t.Context(), caller, private, nil)
			require.Error(t, err)
			require.Equal(t, map[string]float64{kind: 3}, r.sums("run.duration", "event"))
			require.Equal(t, c.status, r.spans.Ended()[0].Status().Code)
			wantError := ""
			if c.status == codes.Error {
				wantError = kind
			}
			require.Equal(t, map[string]float64{wantError: 3}, r.sums("run.duration", "error.type"))
			spanAttrs := attribute.NewSet(r.spans.Ended()[0].Attributes()...)
			gotError, _ := spanAttrs.Value("error.type")
			require.Equal(t, wantError, gotError.AsString())
			require.Empty(t, r.sums("amount", "unit"))
			require.Empty(t, r.observer.started.newer)
			r.requireNothingPrivate()
		})
	}
}

func TestAResolvedEffectCountsIfItHappened(t *testing.T) {
	r := newRig(t)
	op := approval.Bind(r.gate, r.action("pay", approval.Allow(), approval.Unknown(errors.New("no reply"))))
	for _, happened := range []bool{true, false} {
		_, err := op.Run(t.Context(), caller, fmt.Sprint(happened), nil)
		id := approvaltest.Refused(t, err, approval.ErrUnknown, "").RequestID
		require.NoError(t, r.gate.Resolve(t.Context(), id, map[bool]approval.State{true: approval.StateApplied, false: approval.StateFailed}[happened], approval.Review{By: approval.Principal{ID: "sam", Tenant: caller.Tenant}}))
	}
	require.Equal(t, map[string]float64{"cents": 250}, r.sums("amount", "unit"))
}

func TestAFloodIsCountedOnceUnderOneName(t *testing.T) {
	r := newRig(t)
	var callers sync.WaitGroup
	for i := range 300 {
		callers.Go(func() {
			_ = r.gate.Refuse(t.Context(), caller, fmt.Sprint(private, i), approval.ErrInvalidArguments, private, nil)
		})
	}
	callers.Wait()
	require.NoError(t, r.gate.Close())
	approvaltest.LeftEvents(t, r.gate, "", approval.EventRefused, approval.EventSuppressed)
	require.Equal(t, map[string]float64{"invalid_arguments": 300}, r.sums("events", "outcome"))
	require.Equal(t, map[string]float64{"invalid_arguments": 300}, r.sums("events", "error.type"))
	require.Equal(t, map[string]float64{"_other": 300}, r.sums("events", "tool"))
	require.Equal(t, map[string]float64{"_other": 300}, r.sums("events", "gen_ai.tool.name"))
	require.Empty(t, r.observer.tools.known, "made-up names take no real tool's place")
}

func TestToolNames(t *testing.T) {
	play := func(r *rig) map[string]float64 {
		refuse := func() { _ = r.gate.Refuse(t.Context(), caller, "pay", approval.ErrInvalidArguments, "no", nil) }
		refuse()
		for _, name := range []string{"pay", "mail", private} {
			a := r.action(name, approval.Allow(), nil)
			a.Advisory = name == private
			approvaltest.RunsAtOnce(t, approval.Bind(r.gate, a), caller, "x") // three events
		}
		refuse()
		_, err := r.gate.AddRule(t.Context(), caller, private+"*", nil)
		require.NoError(t, err)
		require.Equal(t, map[string]float64{"cents": 500}, r.sums("amount", "unit"))
		r.requireNothingPrivate()
		return r.sums("events", "tool")
	}
	require.Equal(t, map[string]float64{"pay": 4, "mail": 3, "_advisory": 3, "_other": 1, "": 1}, play(newRig(t)))
	require.Equal(t, map[string]float64{"pay": 5, "_advisory": 3, "_other": 3, "": 1}, play(newRig(t, "pay")))
}

func TestMemoryIsBounded(t *testing.T) {
	r := newRig(t)
	send := func(kind approval.EventKind, name string) {
		r.observer.OnEvent(t.Context(), approval.Event{Kind: kind, RequestID: name, Tool: name, Amounts: approval.Amounts{name: 1}})
	}
	send(approval.EventApplied, strings.Repeat("x", maxNameBytes+1))
	send(approval.EventApplied, "\xff")
	require.Equal(t, map[string]float64{"_other": 2}, r.sums("events", "tool"))
	for i := range 2 * maxNames {
		send(approval.EventApplied, fmt.Sprint(i))
	}
	require.Len(t, r.sums("amount", "tool"), maxNames+1)
	require.Len(t, r.sums("amount", "unit"), maxNames+1)

	for i := range 2*maxStarts + 1 { // Attempts whose ends never come here.
		send(approval.EventRunning, fmt.Sprint(i))
	}
	require.Equal(t, maxStarts+1, len(r.observer.started.newer)+len(r.observer.started.older))
	send(approval.EventFailed, "0")
	require.Empty(t, r.spans.Ended())
	send(approval.EventFailed, fmt.Sprint(maxStarts))
	require.Len(t, r.spans.Ended(), 1, "the older generation still counts")
}

func TestWithoutAnSDK(t *testing.T) {
	observer, err := New(nil)
	require.NoError(t, err)
	require.NotPanics(t, func() {
		for _, kind := range []approval.EventKind{approval.EventRunning, approval.EventApplied} {
			observer.OnEvent(t.Context(), approval.Event{Kind: kind, RequestID: "r", Tool: "pay"})
		}
	})
}

func TestRepeatsAndEndingsAreCounted(t *testing.T) {
	r := newRig(t)
	action := r.action("pay", approval.Allow(), errors.New("the line dropped"))
	action.Once = time.Hour
	action.Reconcile = func(_ context.Context, _ approval.Call, e string) (string, approval.Ran, error) {
		return e, approval.RanYes, nil
	}
	op := approval.Bind(r.gate, action)
	first, err := op.Plan(t.Context(), caller, private, nil)
	require.NoError(t, err)
	_, err = op.Apply(t.Context(), caller, first.Ticket, nil)
	require.ErrorIs(t, err, approval.ErrUnknown)
	_, err = op.Apply(t.Context(), caller, first.Ticket, nil)
	require.NoError(t, err)
	repeat := approvaltest.NeedsPerson(t, op, caller, private, "repeats")
	require.NoError(t, r.gate.Withdraw(t.Context(), repeat.RequestID, caller))

	require.EqualValues(t, 250, r.sums("amount", "unit")["cents"], "what Reconcile finds counts once")
	require.EqualValues(t, 1, r.sums("events", "via")["reconcile"])
	require.EqualValues(t, 1, r.sums("events", "event")["withdrawn"])
	require.EqualValues(t, 3, r.sums("events", "same_as")["applied"], "planned, queued and withdrawn")
}
