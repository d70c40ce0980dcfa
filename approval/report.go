package approval

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/safetext"
)

// A reporter tells the developer what happens, through Options.Logger and
// Options.OnEvent, and keeps from callers what only the developer may read.
type reporter struct {
	server     string
	logger     *slog.Logger
	eventLevel slog.Level
	onEvent    func(context.Context, Event)

	// One each, so that a stuck logger does not starve OnEvent.
	logCalls   boundedCalls
	eventCalls boundedCalls

	mu       sync.Mutex
	reported map[string]bool // What [reporter.firstTime] has seen.
}

func newReporter(opts Options, eventLevel slog.Level) *reporter {
	r := &reporter{server: opts.Name, logger: opts.Logger, eventLevel: eventLevel, onEvent: opts.OnEvent}
	// A call reports several times, and all of them must fit in its patience.
	wait := min(max(opts.Patience/10, 100*time.Millisecond), time.Second)
	r.logCalls.wait = wait
	r.eventCalls.wait = wait
	return r
}

func (r *reporter) log(ctx context.Context, level slog.Level, message string, attrs []slog.Attr) {
	r.logCalls.do(func() {
		// A logger's panic has nowhere to be logged.
		_ = recoverPanic(func() error {
			r.logger.LogAttrs(ctx, level, "planapply: "+message, attrs...)
			return nil
		})
	})
}

// fault logs an error whose text the caller must not read.
func (r *reporter) fault(ctx context.Context, what string, err error, attrs ...slog.Attr) {
	attrs = append(attrs, slog.String("server", r.server), slog.String("error", err.Error()))
	r.log(ctx, slog.LevelError, what, attrs)
}

// warn logs something that works, but probably not as the developer meant.
func (r *reporter) warn(ctx context.Context, what string, attrs ...slog.Attr) {
	r.log(ctx, slog.LevelWarn, what, append(attrs, slog.String("server", r.server)))
}

// firstTime reports whether topic is new, for what is worth saying only once.
func (r *reporter) firstTime(topic string) bool {
	const maxTopics = 1000
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reported[topic] {
		return false
	}
	if r.reported == nil || len(r.reported) >= maxTopics {
		r.reported = map[string]bool{}
	}
	r.reported[topic] = true
	return true
}

// skips reports whether err is about one unreadable entry, which it logs. Work
// on many entries then goes on with the others.
func (r *reporter) skips(ctx context.Context, err error) bool {
	unreadable, ok := errors.AsType[*kv.UnreadableError](err)
	if ok && r.firstTime(unreadable.Key) {
		r.fault(ctx, "skipping an entry that cannot be read", err)
	}
	return ok
}

// toPublicError returns err as an [*Error]. Anything else comes from the store,
// and is logged.
func (r *reporter) toPublicError(ctx context.Context, err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	var e *Error
	if ctx.Err() != nil {
		e = newCallError(ErrUnavailable, "the call was cancelled").withCause(errors.Join(err, ctx.Err()))
	} else {
		r.fault(ctx, "the store failed", err)
		e = newCallError(ErrUnavailable, "the approval store failed").withCause(err).withoutEvent()
	}
	e.fromStore = true
	return e
}

// toReaderError is toPublicError for a read or a decision, which runs nothing
// and so needs no advice. It returns nil for nil.
func (r *reporter) toReaderError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	return r.toPublicError(ctx, err).withRan("").withNext("")
}

// publish hands events to the log and to Options.OnEvent.
func (r *reporter) publish(ctx context.Context, events ...*Event) {
	for _, e := range events {
		r.logEvent(ctx, e)
		if r.onEvent == nil {
			continue
		}
		own := e.clone()
		r.eventCalls.do(func() {
			err := recoverPanic(func() error {
				r.onEvent(ctx, own)
				return nil
			})
			if err != nil {
				r.fault(ctx, "OnEvent failed", err)
			}
		})
	}
}

// logEvent keeps a call's values to Debug, since they can be a mail's whole body.
func (r *reporter) logEvent(ctx context.Context, e *Event) {
	if !r.logger.Enabled(ctx, r.eventLevel) {
		return
	}
	if r.eventLevel == slog.LevelDebug {
		r.log(ctx, slog.LevelDebug, string(e.Kind), eventAttrs(e))
		return
	}
	bare := *e
	bare.Arguments = nil
	if strings.HasPrefix(e.Summary, e.Tool+valuesFollow) {
		bare.Summary = ""
	}
	r.log(ctx, r.eventLevel, string(e.Kind), eventAttrs(&bare))

	// A request's later events repeat the values of its first.
	isFirst := e.Kind == EventPlanned || e.RequestID == ""
	if isFirst && e.Arguments != nil && r.logger.Enabled(ctx, slog.LevelDebug) {
		values := Event{Server: e.Server, RequestID: e.RequestID, Tool: e.Tool, Summary: e.Summary, Arguments: e.Arguments}
		r.log(ctx, slog.LevelDebug, "arguments", eventAttrs(&values))
	}
}

func eventAttrs(e *Event) []slog.Attr {
	var attrs []slog.Attr
	addText := func(key, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(key, safetext.Line(value, 0)))
		}
	}
	addText("server", e.Server)
	addText("request_id", e.RequestID)
	addText("tenant", e.Tenant)
	addText("principal", e.Principal)
	addText("tool", e.Tool)
	addText("summary", e.Summary)
	addText("arguments", string(e.Arguments))
	addText("client", e.Client)
	addText("task", e.Task)
	addText("decision", string(e.Decision))
	addText("via", string(e.Via))
	addText("by", strings.Join(e.By, ","))
	addText("rule", e.Rule)
	addText("outcome", string(e.Outcome))
	addText("reason", e.Reason)
	if e.Policy != nil {
		addText("policy", e.Policy.String())
	}
	if e.Risk != 0 {
		attrs = append(attrs, slog.String("risk", e.Risk.String()))
	}
	if e.Took != 0 {
		attrs = append(attrs, slog.Duration("took", e.Took))
	}
	if e.Count != 0 {
		attrs = append(attrs, slog.Int64("count", e.Count))
	}
	return attrs
}

// boundedCalls runs user code that should be quick and may block for good.
type boundedCalls struct {
	wait  time.Duration
	stuck atomic.Int64 // Calls that outlasted their wait and have yet to return.
}

// do calls f and waits for it, but only so long. While an earlier call is
// stuck it hardly waits, and once many are it drops f, so that they cannot pile up.
func (b *boundedCalls) do(f func()) {
	const maxStuck = 1000
	wait := b.wait
	switch stuck := b.stuck.Load(); {
	case stuck >= maxStuck:
		return
	case stuck > 0:
		wait /= 50
	}
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		f()
	}()
	timer := time.NewTimer(wait)
	defer timer.Stop()
	select {
	case <-returned:
	case <-timer.C:
		b.stuck.Add(1)
		go func() {
			<-returned
			b.stuck.Add(-1)
		}()
	}
}
