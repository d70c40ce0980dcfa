package cli

import (
	"encoding/json"
	"log/slog"
	"strings"

	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
)

// Logger reports the faults of a command that goes on running.
func (a *App) Logger() *slog.Logger {
	opts := &slog.HandlerOptions{Level: slog.LevelWarn}
	if a.JSON {
		return slog.New(slog.NewJSONHandler(logLines{a.Err, true}, opts))
	}
	return slog.New(slog.NewTextHandler(logLines{a.Err, false}, opts))
}

// logLines makes log records harmless. A handler writes one at a time.
type logLines struct {
	p    *terminal.Printer
	json bool
}

func (l logLines) Write(record []byte) (int, error) {
	if l.json {
		return len(record), l.p.JSONLine(json.RawMessage(record))
	}
	l.p.Line(strings.TrimSuffix(string(record), "\n"))
	return len(record), l.p.Failed
}
