package approvalotel

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/planapply/planapply/approval"
)

// ended records the attempt that e ends, if this observer saw it start.
func (o *Observer) ended(ctx context.Context, e *approval.Event, base, attrs []attribute.KeyValue) {
	s, ok := o.started.take(e)
	if !ok {
		return
	}
	// ctx may be that of another caller, who noticed a lapsed lease.
	ctx = trace.ContextWithSpanContext(ctx, s.parent)
	took := max(0, e.Time.Sub(s.at))
	o.runs.Record(ctx, took.Seconds(), metric.WithAttributes(with(base, "event", string(e.Kind))...))
	o.span(ctx, "planapply.run", took, attrs, errorType(e))
}

// span emits a span that ends now. Events follow the store's clock, which may
// differ from that of the spans around this one.
func (o *Observer) span(ctx context.Context, name string, took time.Duration, attrs []attribute.KeyValue, fault string) {
	now := time.Now()
	_, span := o.tracer.Start(ctx, name, trace.WithTimestamp(now.Add(-took)), trace.WithAttributes(attrs...))
	if fault != "" {
		span.SetStatus(codes.Error, fault)
	}
	span.End(trace.WithTimestamp(now))
}

// maxStarts is how many attempts can be open at once and all be timed.
const maxStarts = 1 << 14

// starts are the attempts that have not ended. Another process may record an
// attempt's end, so the older of two generations is dropped when the newer fills.
type starts struct {
	mu           sync.Mutex
	newer, older map[attempt]start
}

type attempt struct{ server, requestID string }

type start struct {
	at     time.Time
	parent trace.SpanContext
}

func (s *starts) put(e *approval.Event, parent trace.SpanContext) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.newer == nil || len(s.newer) >= maxStarts {
		s.newer, s.older = map[attempt]start{}, s.newer
	}
	s.newer[attempt{e.Server, e.RequestID}] = start{e.Time, parent}
}

func (s *starts) take(e *approval.Event) (start, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := attempt{e.Server, e.RequestID}
	found, ok := s.newer[key]
	if !ok {
		found, ok = s.older[key]
	}
	delete(s.newer, key)
	delete(s.older, key)
	return found, ok
}
