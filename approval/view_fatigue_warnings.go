package approval

import (
	"fmt"
	"time"

	"github.com/planapply/planapply/internal/safetext"
)

// A Bucket is one bar of [Fatigue.Histogram]: the decisions that took at least
// From, and less than the next bucket's From.
type Bucket struct {
	From      time.Duration `json:"from_ns"`
	Decisions int           `json:"decisions"`
}

const (
	tooManyPrompts = 5
	tooQuick       = 2 * time.Second
)

func histogram(took []time.Duration) []Bucket {
	buckets := []Bucket{{}, {From: tooQuick}, {From: 10 * time.Second}, {From: time.Minute}, {From: 10 * time.Minute}, {From: time.Hour}}
	for _, d := range took {
		i := len(buckets) - 1
		for i > 0 && d < buckets[i].From {
			i--
		}
		buckets[i].Decisions++
	}
	return buckets
}

func (f *Fatigue) warnings() []string {
	out := f.Overall.warn([]string{}, "overall",
		"allow the harmless calls with a hook or a standing rule, and keep prompts for the rest",
		"ask less often, and require a typed phrase or a second reviewer for the gravest calls")
	for _, row := range f.ByTool {
		out = row.warn(out, "tool "+safetext.Line(row.Name, maxLabel),
			"let one call cover the whole batch, or allow small calls under a budget",
			"if it is harmless, allow it with a hook or a standing rule; if not, require a typed phrase")
	}
	for _, row := range f.ByReviewer {
		out = row.warn(out, "reviewer "+safetext.Line(row.Name, maxLabel),
			"share the queue among more people, or allow the routine calls",
			"send them fewer requests, and check that their client does not answer forms by itself")
	}
	return out
}

func (f Figures) warn(out []string, who, ifMany, ifQuick string) []string {
	if f.PromptsPerTask > tooManyPrompts {
		out = append(out, fmt.Sprintf("%s: %.1f prompts per task is more than people keep reading; %s", who, f.PromptsPerTask, ifMany))
	}
	if f.Approvals+f.Rejections > 0 && f.MedianDecision < tooQuick {
		out = append(out, fmt.Sprintf("%s: a median of %s to decide is too quick to read a plan; %s",
			who, f.MedianDecision.Truncate(time.Millisecond), ifQuick))
	}
	return out
}
