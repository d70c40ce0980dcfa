package approval

import (
	"context"
	"log/slog"
	"sync/atomic"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/internal/origins"
	"github.com/planapply/planapply/internal/originlog"
	"github.com/planapply/planapply/internal/ringsecrets"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/ticket"
)

// An originLog takes what an adapter saw its callers read. On a gate that is
// attached, which runs nothing, it has no book and takes nothing.
type originLog struct {
	book    *origins.Book
	records *records
	report  *reporter
	enabled atomic.Bool
}

// open keys the book by the ticket ring, so that a copy of the store confirms no
// guess unless it holds the ring too.
func (l *originLog) open(ring *ticket.Ring, records *records) error {
	secrets, err := ringsecrets.Of(ring, "origins")
	if err != nil {
		return err
	}
	l.book = origins.New(records.space, secrets)
	l.records = records
	l.report = records.report
	return nil
}

// Enable implements [originlog.Log].
func (l *originLog) Enable() { l.enabled.Store(true) }

// Record implements [originlog.Log].
func (l *originLog) Record(ctx context.Context, result originlog.Result) {
	if l.book == nil {
		return
	}
	result.Source = safetext.Line(result.Source, maxLabel)
	if result.RequestID != "" {
		l.addArguments(ctx, &result)
	}
	if err := l.book.Record(ctx, result); err != nil {
		l.report.fault(ctx, "the origins of a result could not be stored", err, slog.String("tool", result.Source))
	}
}

// addArguments gives result the arguments of its request. Without them nothing
// can be told from an echo, so the result vouches for nothing.
func (l *originLog) addArguments(ctx context.Context, result *originlog.Result) {
	ctx, cancel := kv.Detach(ctx)
	defer cancel()
	r, err := l.records.load(ctx, result.RequestID)
	if err == nil && r.body != nil && len(r.body.args) > 0 {
		result.Sent = string(r.body.args)
		return
	}
	var untrusted []originlog.Reading
	for _, reading := range result.Readings {
		if !reading.Trusted {
			untrusted = append(untrusted, reading)
		}
	}
	result.Readings = untrusted
}

// writeLosses tells other replicas of the results that this one failed to record.
func (l *originLog) writeLosses(ctx context.Context) error {
	if l.book == nil {
		return nil
	}
	return l.book.WriteLosses(ctx)
}
