package approval

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const taskGap = 10 * time.Minute

// A survey adds up events into figures.
type survey struct {
	overall         row
	observed        observations
	tools           map[string]*row
	reviewers       map[string]*row
	runs            map[principalKey]run
	open            map[string]*surveyedRequest // By request id.
	promptedBatches map[string]bool
}

func newSurvey() *survey {
	return &survey{
		tools: map[string]*row{}, reviewers: map[string]*row{},
		runs: map[principalKey]run{}, open: map[string]*surveyedRequest{}, promptedBatches: map[string]bool{},
	}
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
	// outcomes has each request's latest verdict, which is empty while it has none.
	outcomes map[string]Decision
	// together counts the votes of each decision on several requests, by its id.
	together map[string]int
}

func (s *survey) add(e *Event) {
	s.observed.add(e)
	if e.RequestID == "" || e.Kind == EventRefused || e.Kind == EventReplayed || e.Kind == EventRuleAdded {
		return
	}
	if e.BatchID != "" {
		// People are asked about the batch. Only a client's own prompt has no event
		// there, and shows in the start of each item.
		if e.Kind != EventRunning || e.Via != ViaClientPrompt || s.promptedBatches[e.BatchID] {
			return
		}
		s.promptedBatches[e.BatchID] = true
		e = new(*e)
		e.RequestID = e.BatchID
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
	// A vote that leaves a quorum short settles nothing.
	outcome := e.Decision
	if e.Kind == EventVoted {
		outcome = ""
	}
	s.overall.add(e, req.task, prompt, outcome)
	rowOf(s.tools, e.Tool).add(e, req.task, prompt, outcome)
	if e.Decision != "" && len(e.By) > 0 {
		name := e.By[0]
		if e.Tenant != "" {
			name = e.Tenant + "/" + name
		}
		reviewer := rowOf(s.reviewers, name)
		reviewer.add(e, req.task, reviewer.opensDecision(e), e.Decision)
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

func (r *row) add(e *Event, t task, prompt bool, outcome Decision) {
	if r.tasks == nil {
		r.tasks = map[task]bool{}
		r.outcomes = map[string]Decision{}
		r.together = map[string]int{}
	}
	r.tasks[t] = true
	if prompt {
		r.Prompts++
	}
	if prompt || e.Decision != "" {
		r.outcomes[e.RequestID] = cmp.Or(outcome, r.outcomes[e.RequestID])
	}
	switch e.Decision {
	case DecisionApprove:
		r.Approvals++
	case DecisionReject:
		r.Rejections++
	default:
		return
	}
	if r.opensDecision(e) {
		r.took = append(r.took, e.Took)
	}
	if e.Together != nil {
		r.together[e.Together.ID]++
	}
}

// opensDecision reports whether a vote is the first that the row has of its decision.
func (r *row) opensDecision(e *Event) bool {
	return e.Together == nil || r.together[e.Together.ID] == 0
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
		f.ApprovalRate = float64(f.Approvals) / float64(f.Approvals+f.Rejections)
	}
	return f
}

func (r *row) tally(name string) Tally {
	t := Tally{Name: name, Asked: len(r.outcomes), DecisionsTogether: len(r.together)}
	for _, votes := range r.together {
		t.VotesTogether += votes
	}
	for _, outcome := range r.outcomes {
		switch outcome {
		case DecisionApprove:
			t.Approved++
		case DecisionReject:
			t.Rejected++
		}
	}
	return t
}

// table sums up each row, in order of name.
func table[T any](rows map[string]*row, sumUp func(r *row, name string) T) []T {
	out := []T{}
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		out = append(out, sumUp(rows[name], name))
	}
	return out
}
