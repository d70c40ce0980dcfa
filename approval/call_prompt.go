package approval

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/safetext"
)

// A Prompt is a question for the caller's own user.
type Prompt struct {
	// Token makes an [Answer] count, once, for this request. Keep it from the model.
	Token string `json:"token"`
	// Text is the whole question: bounded, escaped, with the summary on line one.
	Text string `json:"text"`
	// Choices are the decisions on offer, the refusing one first.
	Choices []Decision `json:"choices"`
	// Request has the facts, for drawing a prompt of your own. If it has a
	// Phrase, the answer must repeat it.
	Request Request `json:"request"`
}

// A prompt must leave a client's buttons on the screen.
const (
	promptFields = 12
	promptWidth  = 160
)

func (c *call) prompt(ctx context.Context, r *record, f form, usage []Usage, past decisions) (Prompt, error) {
	p := Prompt{Token: f.Token, Choices: []Decision{DecisionReject, DecisionApprove}, Request: c.g.request(r)}
	p.Request.Budgets = usage

	var lines []string
	add := func(format string, args ...any) {
		lines = append(lines, safetext.Line(fmt.Sprintf(format, args...), maxSummary+maxLabel+20))
	}
	add("Approve %s? %s", r.Tool, r.Summary)
	switch {
	case past.last == StateRejected:
		add("Note: this same call was rejected a moment ago.")
	case past.last == StateApplied || c.repeats != nil:
		add("Note: this same call was applied a moment ago. Approving does it a second time.")
	}
	if c.remark != "" {
		add("Note: %s", c.remark)
	}
	add("Why you are asked: %s", r.Need.Reason)
	add("Risk is %s: %s", r.Risk.Level, strings.Join(r.Risk.Reasons, "; "))
	for _, u := range usage {
		add("Budget: %d of %s would be left.", u.Left(), u.Budget)
	}
	if r.Advisory {
		add("The agent will do this itself. In its own words, unchecked:")
	} else {
		add("What will run (values may come from the agent):")
	}
	fields := safetext.Fields(r.body.shownEffect, promptFields, promptWidth)
	if n := len(fields); n > 0 && n <= promptFields/2 {
		// Few fields leave room to show more of each, such as a message's text.
		fields = safetext.Fields(r.body.shownEffect, n, min(promptFields*promptWidth/n, maxSummary+maxLabel))
	}
	for _, field := range fields {
		add("  %s", field)
	}
	if r.Need.Phrase != "" {
		add("To approve, type this in confirm: %s", r.Need.Phrase)
	}
	if f.Always {
		p.Choices = append(p.Choices, DecisionApproveAlways)
		add("%s also lets your later %s calls run unasked for %d days, %s.",
			DecisionApproveAlways, r.Tool, int(alwaysDuration.Hours()/24), wordCaps(r.Amounts))
		streak, err := c.g.get(ctx, c.g.key.streak(r))
		if err != nil {
			return Prompt{}, err
		}
		if streak.N >= suggestRuleAt {
			add("This action has been approved %d times with no rejection; consider %s.", streak.N, DecisionApproveAlways)
		}
	}
	p.Text = strings.Join(lines, "\n")
	return p, nil
}

func wordCaps(caps Amounts) string {
	words := "with any arguments, at low or medium risk"
	for i, unit := range slices.Sorted(maps.Keys(caps)) {
		if i == 0 {
			words += ", each up to"
		} else {
			words += " and"
		}
		words += fmt.Sprintf(" %d %s", caps[unit], unit)
	}
	return words
}
