// Package approvalotel turns a gate's events into OpenTelemetry metrics and
// spans. Make an observer with [New], and give the gate its OnEvent:
//
//	observer, err := approvalotel.New(nil) // nil: the global providers
//	gate, err := approval.New(ctx, &approval.Options{OnEvent: observer.OnEvent})
//
// It uses only the OpenTelemetry API; the program chooses the SDK and exporters.
//
// # Metrics
//
// Each has the attributes planapply.server and planapply.tool, and those
// listed, which also start with "planapply." and are left out when empty.
//
//	planapply.events             counter    event, outcome, via, risk, same_as (the state of the request that it repeats)
//	planapply.amount             counter    unit; the amounts of effects that happened
//	planapply.decision.duration  histogram  decision, via; seconds that a person took
//	planapply.run.duration       histogram  event; seconds from a claim to the event that ended it
//
// # Spans
//
// "planapply.run" covers an attempt, under the span of the call that started
// it, and "planapply.decision" the wait for a person's vote, under the span of
// the call that cast it. Both are emitted when they end, so a hook's spans are
// their siblings. Every event is also added to the span in its context, as
// "planapply." and its kind. All carry planapply.request_id, which finds the
// rest in the audit trail.
//
// # Semantic conventions
//
// Metrics, spans and span events also carry two of OpenTelemetry's own attributes.
//
// gen_ai.tool.name repeats planapply.tool. It is the action's name, so both
// tools of a pair read "refund".
//
// error.type is "failed" or "unknown" for an attempt that ended so, and the
// [approval.Code] of a refused call, such as "denied". It is absent from
// everything else: a success, a person's decision, a stale plan, and a call
// that is only told to wait.
//
// # What is left out
//
// No attribute holds arguments, summaries, reasons, principals, tenants,
// clients or tasks. A model can choose the tool name of an advisory action or
// of a refused call, so by default the first reads "_advisory", and the second
// "_other" until a request for that tool has been seen. Tools and units past
// the first 200 of each read "_other" too.
package approvalotel

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/planapply/planapply/approval"
)

const scope = "github.com/planapply/planapply/approval/approvalotel"

// Options configure an [Observer]. A zero field takes its default.
type Options struct {
	// MeterProvider and TracerProvider default to the global ones.
	MeterProvider  metric.MeterProvider
	TracerProvider trace.TracerProvider
	// Tools, if not empty, are the only tool names that attributes hold, in
	// advisory and refused calls too. Give them if a caller can make a request
	// under a name that it chose, as through a proxy.
	Tools []string
}

// An Observer records the events of any number of gates, in bounded memory. It
// is safe for concurrent use. Make one with [New].
type Observer struct {
	tracer          trace.Tracer
	events, amount  metric.Int64Counter
	decisions, runs metric.Float64Histogram

	listed       []string // Options.Tools, sorted.
	tools, units names
	started      starts
}

// New returns an observer. opts may be nil.
func New(opts *Options) (*Observer, error) {
	var c Options
	if opts != nil {
		c = *opts
	}
	if c.MeterProvider == nil {
		c.MeterProvider = otel.GetMeterProvider()
	}
	if c.TracerProvider == nil {
		c.TracerProvider = otel.GetTracerProvider()
	}
	o := &Observer{tracer: c.TracerProvider.Tracer(scope), listed: slices.Sorted(slices.Values(c.Tools))}
	meter := c.MeterProvider.Meter(scope)
	var errs [4]error
	o.events, errs[0] = meter.Int64Counter("planapply.events", metric.WithUnit("{event}"),
		metric.WithDescription("Events of gated calls, refusals and replays included."))
	o.amount, errs[1] = meter.Int64Counter("planapply.amount",
		metric.WithDescription("Amounts of the effects that happened, by unit."))
	o.decisions, errs[2] = meter.Float64Histogram("planapply.decision.duration", metric.WithUnit("s"),
		metric.WithDescription("Time from asking a person to their vote."),
		metric.WithExplicitBucketBoundaries(1, 2, 5, 10, 30, 60, 300, 900, 3600, 4*3600, 24*3600))
	o.runs, errs[3] = meter.Float64Histogram("planapply.run.duration", metric.WithUnit("s"),
		metric.WithDescription("Time from claiming a request to the end of that attempt."),
		metric.WithExplicitBucketBoundaries(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300))
	if err := errors.Join(errs[:]...); err != nil {
		return nil, fmt.Errorf("approvalotel: %w", err)
	}
	return o, nil
}

// OnEvent records one event. Give it as [approval.Options.OnEvent], or call it
// from there.
func (o *Observer) OnEvent(ctx context.Context, e approval.Event) {
	if e.Kind == approval.EventSuppressed {
		return // It stands for events that were left out of the store, but came here one by one.
	}
	base := o.baseAttributes(&e)
	attrs := with(base, "event", string(e.Kind), "outcome", string(e.Outcome), "via", string(e.Via))
	if e.Risk != 0 {
		attrs = with(attrs, "risk", e.Risk.String())
	}
	if e.SameAs != nil {
		attrs = with(attrs, "same_as", string(e.SameAs.State))
	}
	o.events.Add(ctx, 1, metric.WithAttributes(attrs...))
	attrs = with(attrs, "request_id", e.RequestID)
	if span := trace.SpanFromContext(ctx); span.IsRecording() {
		span.AddEvent("planapply."+string(e.Kind), trace.WithAttributes(attrs...))
	}

	switch e.Kind {
	case approval.EventVoted, approval.EventApproved, approval.EventRejected:
		if e.Decision != "" { // Not a hook's rejection.
			o.decisions.Record(ctx, e.Took.Seconds(),
				metric.WithAttributes(with(base, "decision", string(e.Decision), "via", string(e.Via))...))
			o.span(ctx, "planapply.decision", e.Took, with(attrs, "decision", string(e.Decision)), "")
		}
	case approval.EventRunning:
		o.started.put(&e, trace.SpanContextFromContext(ctx))
	case approval.EventApplied, approval.EventFailed, approval.EventStale, approval.EventUnknown,
		approval.EventReleased, approval.EventPaused:
		o.ended(ctx, &e, base, attrs)
	}

	if e.Kind == approval.EventApplied && !e.Advisory { // An advisory action's amounts are only its caller's word.
		for unit, n := range e.Amounts {
			o.amount.Add(ctx, n, metric.WithAttributes(with(base, "unit", o.units.learn(unit))...))
		}
	}
}

// Keys of OpenTelemetry's semantic conventions. Its semconv packages are not
// imported, because those from v1.42.0 on leave out the gen_ai keys.
const (
	toolNameKey  = attribute.Key("gen_ai.tool.name")
	errorTypeKey = attribute.Key("error.type")
)

// baseAttributes returns the attributes of everything that e is recorded as.
func (o *Observer) baseAttributes(e *approval.Event) []attribute.KeyValue {
	tool := o.tool(e)
	attrs := with(nil, "server", e.Server, "tool", tool)
	if tool != "" {
		attrs = append(attrs, toolNameKey.String(tool))
	}
	if class := errorType(e); class != "" {
		attrs = append(attrs, errorTypeKey.String(class))
	}
	return attrs
}

// errorType returns the class of error that e reports, or "" if it reports none.
func errorType(e *approval.Event) string {
	waiting := e.Outcome == approval.ErrPending || e.Outcome == approval.ErrRunning
	switch {
	case e.Kind == approval.EventFailed, e.Kind == approval.EventUnknown:
		return string(e.Kind)
	case e.Kind == approval.EventRefused && !waiting:
		return string(e.Outcome)
	}
	return ""
}

// with returns attrs and the given keys and values, less the empty ones.
func with(attrs []attribute.KeyValue, pairs ...string) []attribute.KeyValue {
	attrs = slices.Clip(attrs)
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			attrs = append(attrs, attribute.String("planapply."+pair[0], pair[1]))
		}
	}
	return attrs
}
