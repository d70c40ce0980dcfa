package approval

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"

	"github.com/planapply/planapply/internal/glob"
	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/internal/toollist"
)

// An operator who turns a tool off means its effect, and a worker does not come
// through the tool. So it looks at each of the operator's switches for itself.

// disabledByEnv returns the patterns of the tools that the environment turns
// off. A worker reads them itself, since it may start before the server does, or
// in a process that has none. What cannot be read turns all off.
func (g *Gate) disabledByEnv(ctx context.Context) []string {
	readOnly, readOnlyErr := toollist.ReadOnlyByEnv()
	patterns, listErr := toollist.Parse(os.Getenv(toollist.EnvDisabled))
	err := errors.Join(readOnlyErr, listErr)
	if err != nil {
		g.report.fault(ctx, "a worker cannot tell which tools are disabled, so it runs nothing", err)
	}
	if readOnly || err != nil {
		return []string{"*"}
	}
	return patterns
}

// isDisabled reports whether the operator has turned off the tool of the worker's action.
func (w *worker) isDisabled(ctx context.Context) bool {
	actions := &w.g.actions
	disabled := actions.Disabled(w.act.name) || slices.ContainsFunc(actions.Names(w.act.name), w.hides)
	if disabled && w.g.report.firstTime("disabled "+w.act.name) {
		w.g.report.warn(ctx, "a worker leaves approved requests alone, because their tool is disabled", slog.String("tool", w.act.name))
	}
	return disabled
}

func (w *worker) hides(name string) bool {
	file := policyfile.Current(w.g.opts.Policy).Enforced()
	return file.Hides(name) || slices.ContainsFunc(w.disabledByEnv, func(pattern string) bool { return glob.Match(pattern, name) })
}
