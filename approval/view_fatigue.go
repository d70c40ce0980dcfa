package approval

import (
	"cmp"
	"context"
	"maps"
	"slices"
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
	// Histogram counts all decisions by the time that they took, quickest first.
	Histogram []Bucket `json:"histogram"`
	// Warnings name each row with more than five prompts per task, or a median
	// under two seconds, and say what to change. They are safe to print.
	Warnings []string `json:"warnings"`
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

const taskGap = 10 * time.Minute

// Fatigue computes the figures from the events that filter selects. filter may be nil.
func (v View) Fatigue(ctx context.Context, filter *EventFilter) (Fatigue, error) {
	var f EventFilter
	if filter != nil {
		f = *filter
	}
	f.NewestFirst = false
	f.Follow = false
	s := survey{
		tools: map[string]*row{}, reviewers: map[string]*row{},
		runs: map[principalKey]run{}, open: map[string]*surveyedRequest{},
	}
	for e, err := range v.Events(ctx, &f) {
		if err != nil {
			return Fatigue{}, err
		}
		s.add(&e)
	}
	report := Fatigue{
		Overall: s.overall.figures(""), ByTool: table(s.tools), ByReviewer: table(s.reviewers),
		Histogram: histogram(s.overall.took),
	}
	report.Warnings = report.warnings()
	return report, nil
}

// A survey adds up events into figures.
type survey struct {
	overall   row
	tools     map[string]*row
	reviewers map[string]*row
	runs      map[principalKey]run
	open      map[string]*surveyedRequest // By request id.
}

// A task is named, or else the nth run of its principal's calls.
type task struct {
	who  principalKey
	name string
	nth  int
}

// A run is a principal's latest stretch of calls with no long gap.
type run struct {
	nth  int
	last time.Time
}

// A surveyedRequest follows one request, whose events all belong to the task that began it.
type surveyedRequest struct {
	task  task
	forms bool
}

type row struct {
	Figures
	tasks map[task]bool
	took  []time.Duration
}

func (s *survey) add(e *Event) {
	if e.RequestID == "" || e.Kind == EventRefused || e.Kind == EventReplayed || e.Kind == EventRuleAdded {
		return
	}
	req := s.open[e.RequestID]
	if req == nil {
		req = &surveyedRequest{task: s.taskOf(e)}
		s.open[e.RequestID] = req
	}
	if e.State.Final() && e.Kind != EventResolved {
		delete(s.open, e.RequestID)
	}
	prompt := e.Kind == EventPrompted || e.Kind == EventQueued && !req.forms ||
		e.Kind == EventRunning && e.Via == ViaClientPrompt && e.Reason == ""
	req.forms = req.forms || e.Kind == EventPrompted
	s.overall.add(e, req.task, prompt)
	rowOf(s.tools, e.Tool).add(e, req.task, prompt)
	if e.Decision != "" && len(e.By) > 0 {
		name := e.By[0]
		if e.Tenant != "" {
			name = e.Tenant + "/" + name
		}
		rowOf(s.reviewers, name).add(e, req.task, true)
	}
}

func (s *survey) taskOf(e *Event) task {
	t := task{who: principalKey{tenant: e.Tenant, id: e.Principal}, name: e.Task}
	if t.name == "" {
		r := s.runs[t.who]
		if e.Time.Sub(r.last) >= taskGap {
			r.nth++
		}
		r.last = e.Time
		s.runs[t.who] = r
		t.nth = r.nth
	}
	return t
}

func rowOf(rows map[string]*row, name string) *row {
	rows[name] = cmp.Or(rows[name], &row{})
	return rows[name]
}

func (r *row) add(e *Event, t task, prompt bool) {
	if r.tasks == nil {
		r.tasks = map[task]bool{}
	}
	r.tasks[t] = true
	if prompt {
		r.Prompts++
	}
	switch e.Decision {
	case DecisionApprove:
		r.Approvals++
	case DecisionReject:
		r.Rejections++
	default:
		return
	}
	r.took = append(r.took, e.Took)
}

func (r *row) figures(name string) Figures {
	f := r.Figures
	f.Name = name
	f.Tasks = len(r.tasks)
	if f.Tasks > 0 {
		f.PromptsPerTask = float64(f.Prompts) / float64(f.Tasks)
	}
	if n := len(r.took); n > 0 {
		slices.Sort(r.took)
		f.MedianDecision = (r.took[(n-1)/2] + r.took[n/2]) / 2
		f.ApprovalRate = float64(f.Approvals) / float64(n)
	}
	return f
}

func table(rows map[string]*row) []Figures {
	out := []Figures{}
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		out = append(out, rows[name].figures(name))
	}
	return out
}
