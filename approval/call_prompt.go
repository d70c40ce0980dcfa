package approval

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/safetext"
)

// A prompt must leave a client's buttons on the screen.
const (
	promptFields  = 12
	promptWidth   = 160
	maxFieldWidth = maxSummary + maxLabel
	maxPromptLine = maxFieldWidth + 20
)

// suggestRuleAfter is the number of approvals in a row after which a prompt
// suggests a standing rule.
const suggestRuleAfter = 5

// promptLines are the lines of a prompt, each bounded and escaped.
type promptLines []string

func (p *promptLines) add(format string, args ...any) {
	*p = append(*p, safetext.Line(fmt.Sprintf(format, args...), maxPromptLine))
}

func (p promptLines) text() string { return strings.Join(p, "\n") }

// prompt words the form f for r.
func (c *call) prompt(ctx context.Context, r *record, f form, usage []Usage, history decisionHistory) (Prompt, error) {
	p := Prompt{Token: f.Token, Choices: []Decision{DecisionReject, DecisionApprove}, Request: r.request(c.g.opts.Name)}
	p.Request.Budgets = usage

	var lines promptLines
	lines.add("Approve %s? %s", r.Tool, r.Summary)
	if r.isBatch() {
		p.Request.setItems(c.batch.items, c.g.opts.Name)
		addFlaggedItems(&lines, c.batch.items, c.g.space.Now().Time())
	} else {
		addOrigins(&lines, r.Need.Provenance, c.g.space.Now().Time())
		addSameAs(&lines, r.SameAs)
	}
	if err := c.addNotes(ctx, &lines, history); err != nil {
		return Prompt{}, err
	}
	lines.add("Why you are asked: %s", r.Need.why())
	lines.add("Risk is %s: %s", r.Risk.Level, strings.Join(r.Risk.Reasons, "; "))
	for _, u := range usage {
		if u.Left() < 0 { // Only a batch is asked about then.
			lines.add("Budget: this is %d over %s. The items that fit will run, and the others will wait.", -u.Left(), u.Budget)
		} else {
			lines.add("Budget: %d of %s would be left.", u.Left(), u.Budget)
		}
	}
	if r.isBatch() {
		c.addLargestItems(&lines, r)
	} else {
		wholeEffect := addEffect(&lines, r)
		wholePreview := addPreviewLines(&lines, r)
		c.addUnseen(&lines, r, wholeEffect && wholePreview)
	}
	if r.Need.Phrase != "" {
		lines.add("To approve, type this in confirm: %s", r.Need.Phrase)
	}
	if f.OffersRule {
		p.Choices = append(p.Choices, DecisionApproveAlways)
		if err := c.addRuleOffer(ctx, &lines, r); err != nil {
			return Prompt{}, err
		}
	}
	p.Text = lines.text()
	return p, nil
}

func addSameAs(lines *promptLines, twin *SameAs) {
	switch {
	case twin == nil:
	case twin.State.Waiting():
		lines.add("Repeat: this is the same as request %s, which is %s. If both are approved, it is done twice.", twin.RequestID, twin.State)
	case twin.State == StateApplied:
		lines.add("Repeat: this is the same as request %s, which was applied. Approving does it again.", twin.RequestID)
	default:
		lines.add("Repeat: this is the same as request %s, which is %s and may have taken effect. Approving does it again.", twin.RequestID, twin.State)
	}
}

func (c *call) addNotes(ctx context.Context, lines *promptLines, history decisionHistory) error {
	switch {
	case history.last == StateRejected:
		lines.add("Note: this same call was rejected a moment ago.")
	case history.last == StateApplied || c.justApplied != nil:
		lines.add("Note: this same call was applied a moment ago. Approving does it a second time.")
	}
	if c.remark != "" {
		lines.add("Note: %s", c.remark)
	}
	rejections, err := c.countRejections(ctx)
	switch {
	case rejections > 1:
		lines.add("Note: %d of this caller's %s requests were rejected in the last hour.", rejections, c.rec.Tool)
	case rejections == 1 && history.last != StateRejected:
		lines.add("Note: 1 of this caller's %s requests was rejected in the last hour.", c.rec.Tool)
	}
	return err
}

// addEffect reports whether it shows all of the effect, or of its short view.
func addEffect(lines *promptLines, r *record) bool {
	if r.Advisory {
		lines.add("The agent will do this itself. In its own words, unchecked:")
	} else {
		lines.add("What will run (values may come from the agent):")
	}
	fields, whole := safetext.Outline(r.body.shortView(), promptFields, promptWidth)
	if n := len(fields); n > 0 && n <= promptFields/2 {
		// Few fields leave room to show more of each, such as a message's text.
		fields, whole = safetext.Outline(r.body.shortView(), n, min(promptFields*promptWidth/n, maxFieldWidth))
	}
	for _, field := range fields {
		lines.add("  %s", field)
	}
	return whole
}

func (c *call) addRuleOffer(ctx context.Context, lines *promptLines, r *record) error {
	scope := "with any arguments, at low or medium risk"
	var caps []string
	for _, unit := range slices.Sorted(maps.Keys(r.Amounts)) {
		caps = append(caps, fmt.Sprintf("%d %s", r.Amounts[unit], unit))
	}
	if len(caps) > 0 {
		scope += ", each up to " + strings.Join(caps, " and ")
	}
	days := int(formRuleTTL.Hours() / 24)
	lines.add("%s also lets your later %s calls run unasked for %d days, %s.", DecisionApproveAlways, r.Tool, days, scope)

	streak, err := c.g.space.Get(ctx, r.streakKey(c.g.space.Keys))
	if streak.N >= suggestRuleAfter {
		lines.add("This action has been approved %d times with no rejection; consider %s.", streak.N, DecisionApproveAlways)
	}
	return err
}
