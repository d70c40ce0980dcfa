package approval

import (
	"context"
	"time"
)

// Fatigue says how much attention approvals ask for, and how much they get.
// Many prompts, quick decisions and a rate near 1 suggest that nobody reads them.
type Fatigue struct {
	Overall Figures `json:"overall"`
	// ByTool and ByReviewer are sorted by name. A reviewer's prompts are the
	// decisions that they made, and their tasks those in which they made one.
	ByTool     []Figures `json:"by_tool"`
	ByReviewer []Figures `json:"by_reviewer"`
	Requests   Tallies   `json:"requests"`
	// Histogram counts all decisions by the time that they took, quickest first.
	Histogram []Bucket `json:"histogram"`
	// Warnings name each row with more than five prompts per task, or a median
	// under two seconds, and say what to change. They are safe to print.
	Warnings []string `json:"warnings"`
	// Observed is what each version of a policy file would have done while it
	// only observed, newest first.
	Observed []Observation `json:"observed,omitempty"`
	// Sampled means that [EventFilter.Sample] was set and the period has too many
	// events to read. The figures are then those of its latest SampleSize
	// requests, a thousand at most, as far as they are still kept.
	Sampled    bool `json:"sampled,omitempty"`
	SampleSize int  `json:"sample_size,omitempty"`
}

// Figures are one row of [Fatigue].
type Figures struct {
	Name string `json:"name,omitempty"`
	// Tasks counts the distinct [CallOptions.Task] values of each principal
	// and, among calls with none, a principal's runs with no ten-minute gap.
	Tasks int `json:"tasks"`
	// Prompts counts forms, trusted client prompts, and requests queued with no form.
	Prompts        int     `json:"prompts"`
	PromptsPerTask float64 `json:"prompts_per_task"`
	// Approvals and Rejections count people's votes; automatic ones are left out.
	Approvals      int           `json:"approvals"`
	Rejections     int           `json:"rejections"`
	ApprovalRate   float64       `json:"approval_rate"`
	MedianDecision time.Duration `json:"median_decision_ns"`
}

// Tallies count requests, where [Figures] count prompts and votes. A request with
// two reviewers is one request, and so is a batch. They have the rows of a
// [Fatigue], in the same order.
type Tallies struct {
	Overall    Tally   `json:"overall"`
	ByTool     []Tally `json:"by_tool"`
	ByReviewer []Tally `json:"by_reviewer"`
}

// A Tally is one row of [Tallies].
type Tally struct {
	Name string `json:"name,omitempty"`
	// Asked counts the requests that had a prompt or a vote, each once.
	Asked int `json:"asked"`
	// Approved and Rejected count those that people settled. For a reviewer, they
	// go by that reviewer's own last vote.
	Approved int `json:"approved"`
	Rejected int `json:"rejected"`
	// DecisionsTogether counts the uses of [Gate.DecideTogether], and VotesTogether
	// the votes that they cast. Each use is one decision in the median and the
	// histogram, and one prompt of its reviewer's.
	DecisionsTogether int `json:"decisions_together,omitempty"`
	VotesTogether     int `json:"votes_together,omitempty"`
}

// Fatigue computes the figures from the events that filter selects. filter may be nil.
func (v View) Fatigue(ctx context.Context, filter *EventFilter) (Fatigue, error) {
	var f EventFilter
	if filter != nil {
		f = *filter
	}
	f.NewestFirst = false
	f.Follow = false
	report, err := v.fatigue(ctx, &f)
	return report, v.g.report.toReaderError(ctx, err)
}

func (v View) fatigue(ctx context.Context, f *EventFilter) (Fatigue, error) {
	if err := v.checkIdentity(); err != nil {
		return Fatigue{}, err
	}
	var err error
	tooLong := false
	if f.Sample && f.RequestID == "" {
		if tooLong, err = v.g.trail.log.HoldsMoreThan(ctx, f.query(), maxSurveyed); err != nil {
			return Fatigue{}, err
		}
	}
	s := newSurvey()
	sampled := 0
	if tooLong {
		sampled, err = v.surveySample(ctx, f, s)
	} else {
		err = v.eachEvent(ctx, f, func(e Event) bool {
			s.add(&e)
			return true
		})
	}
	if err != nil {
		return Fatigue{}, err
	}
	report := Fatigue{
		Overall: s.overall.figures(""), ByTool: table(s.tools, (*row).figures), ByReviewer: table(s.reviewers, (*row).figures),
		Requests:  Tallies{Overall: s.overall.tally(""), ByTool: table(s.tools, (*row).tally), ByReviewer: table(s.reviewers, (*row).tally)},
		Histogram: histogram(s.overall.took), Sampled: tooLong, SampleSize: sampled,
	}
	report.Observed = s.observed.newestFirst()
	report.Warnings = report.warnings()
	return report, nil
}
