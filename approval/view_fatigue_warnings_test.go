package approval

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWarningsStartPastTheirThresholds(t *testing.T) {
	f := Fatigue{
		Overall:    Figures{PromptsPerTask: 5, Approvals: 1, MedianDecision: 2 * time.Second},
		ByTool:     []Figures{{Name: "undecided"}, {Name: "a\x1b", PromptsPerTask: 5.5}},
		ByReviewer: []Figures{{Name: "sam", Rejections: 1, MedianDecision: 1999 * time.Millisecond}},
	}
	got := f.warnings()
	require.Len(t, got, 2)
	assert.Contains(t, got[0], `tool a\u001b: 5.5 prompts per task`)
	assert.Contains(t, got[1], "reviewer sam: a median of 1.999s")
}

func TestHistogramBucketsIncludeTheirStart(t *testing.T) {
	var counts []int
	for _, b := range histogram([]time.Duration{0, 2*time.Second - 1, 2 * time.Second, time.Minute, 48 * time.Hour}) {
		counts = append(counts, b.Decisions)
	}
	assert.Equal(t, []int{2, 1, 0, 1, 0, 1}, counts)
}
