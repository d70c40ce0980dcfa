package slack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	slackapi "github.com/slack-go/slack"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/safetext"
)

// This file words a request for Slack. Whatever a caller, a reviewer or a hook
// wrote goes in the text elements of rich_text blocks, which have no markup: so
// it can format, mention and link nothing, and reads just as it was written.

// What a plan and its preview may take together. Slack folds a long message, and
// a reviewer who has to unfold and scroll is better served by the page.
const (
	maxDetailLines  = 40
	maxDetailLength = 2800
	maxOrigins      = 5 // An approval clears no more than these.
	maxNoteLength   = 600
)

const (
	approveAction = "planapply_approve"
	rejectAction  = "planapply_reject"
)

// shown is a button's value: what its message showed, for the click to name.
type shown struct {
	RequestID string          `json:"request_id"`
	Digest    string          `json:"digest"`
	SameAs    approval.SameAs `json:"same_as,omitzero"`
}

func shownOf(r approval.Request) shown {
	s := shown{RequestID: r.ID, Digest: r.Digest}
	if r.SameAs != nil {
		s.SameAs = *r.SameAs
	}
	return s
}

// A message is a request as Slack is to show it.
type message struct {
	headline string
	summary  string
	blocks   []slackapi.Block
}

// compose words r as it stands. Without withDetails it has only the link, whatever r is.
func (a *App) compose(r approval.Request, withDetails bool) message {
	m := message{headline: headlineOf(r), summary: safetext.Line(r.Summary, maxNoteLength)}
	details, whyPageOnly := a.details(r)
	if !withDetails {
		details = nil
		whyPageOnly = tooLarge
	}
	pending := r.State == approval.StatePending

	m.blocks = []slackapi.Block{
		slackapi.NewRichTextBlock("", slackapi.NewRichTextSection(
			bold(m.headline), plain(" · "), slackapi.NewRichTextSectionLinkElement(a.opts.ReviewURL+"/requests/"+r.ID, "Open the request", nil))),
		slackapi.NewRichTextBlock("", slackapi.NewRichTextSection(plain(m.summary))),
		paragraph(factsOf(r)...),
	}
	m.blocks = append(m.blocks, details...)
	progress := progressOf(r)
	if pending && whyPageOnly != "" {
		progress = append(progress, "Decide it on its page: "+whyPageOnly+".")
	}
	if len(progress) > 0 {
		m.blocks = append(m.blocks, paragraph(progress...))
	}
	value, _ := json.Marshal(shownOf(r)) // Strings always encode.
	if pending && whyPageOnly == "" {
		m.blocks = append(m.blocks, slackapi.NewActionBlock("",
			button(approveAction, "Approve", value).WithStyle(slackapi.StylePrimary),
			button(rejectAction, "Reject", value).WithStyle(slackapi.StyleDanger)))
	}
	return m
}

const tooLarge = "its plan does not fit in a message"

// details returns the blocks that a reviewer must read before approving r. If
// Slack is no place to decide r, it returns why instead.
func (a *App) details(r approval.Request) (blocks []slackapi.Block, whyPageOnly string) {
	switch {
	case r.Erased:
		return nil, "it was erased"
	case r.Risk.Level > a.opts.MaxRisk:
		return nil, "its risk is " + r.Risk.Level.String()
	case r.ItemCount > 0:
		return nil, "it is a batch, whose items you can read and leave out there"
	case r.Phrase != "":
		return nil, "approving it needs a typed phrase"
	case r.GuessedCount > 0: // It could be the very value that matters, and only the page can reveal it.
		return nil, "part of it is hidden, on a guess that it is secret"
	case len(r.Origins) > maxOrigins:
		return nil, "it carries many untrusted values"
	case len(r.Plan)+len(r.Preview) > 8*maxDetailLength: // It is not worth laying out.
		return nil, tooLarge
	}
	var warnings []string
	if r.SameAs != nil {
		warnings = append(warnings, fmt.Sprintf("Possible repeat: this is the same as request %s, which is %s.", r.SameAs.RequestID, r.SameAs.State))
	}
	for _, origin := range r.Origins {
		warnings = append(warnings, "Untrusted value: "+origin.Line(time.Time{}))
	}
	plan := safetext.Fields(r.Plan, 0, 0)
	var preview []string
	if r.Preview != "" {
		preview, _ = safetext.Block(r.Preview, 0, 0)
	}
	all := slices.Concat(warnings, plan, preview)
	if len(all) > maxDetailLines || lengthInSlack(strings.Join(all, "\n")) > maxDetailLength {
		return nil, tooLarge
	}

	if len(warnings) > 0 {
		blocks = append(blocks, slackapi.NewRichTextBlock("", slackapi.NewRichTextSection(bold(strings.Join(warnings, "\n")))))
	}
	heading := "What runs (values may come from the agent):"
	switch {
	case r.Advisory:
		heading = "The agent does this itself. In its own words, unchecked:"
	case r.PlanIsDetails:
		heading = "The server's description of what runs (values may come from the agent):"
	}
	if len(plan) > 0 {
		blocks = append(blocks, listing(heading, plan))
	}
	if len(preview) > 0 {
		blocks = append(blocks, listing("Preview:", preview))
	}
	return blocks, ""
}

// lengthInSlack counts as JavaScript does, which is the stricter reading of Slack's "characters".
func lengthInSlack(text string) int { return len(utf16.Encode([]rune(text))) }

var headlines = map[approval.State]string{
	approval.StatePending:  "Approval needed",
	approval.StateApproved: "Approved",
	approval.StateRunning:  "Approved",
	approval.StateApplied:  "Done",
	approval.StateFailed:   "Failed",
	approval.StateStale:    "Out of date, and not run",
	approval.StateRejected: "Rejected",
	approval.StateExpired:  "Expired, and not run",
	approval.StateUnknown:  "Outcome unknown: please check",
}

func headlineOf(r approval.Request) string {
	switch {
	case r.State == approval.StateApproved && r.Message != "":
		return "Approved, but cannot start"
	case r.State == approval.StateRejected && r.Via == "":
		return "Withdrawn"
	case r.ItemCount > 0 && r.State == approval.StateStale: // A batch can end with some of its items done.
		return "Out of date"
	case r.ItemCount > 0 && r.State == approval.StateExpired:
		return "Expired"
	}
	return cmp.Or(headlines[r.State], "Update")
}

func factsOf(r approval.Request) []string {
	who := r.Principal.ID
	if r.Principal.Tenant != "" {
		who += " in " + r.Principal.Tenant
	}
	facts := []string{"For: " + who, fmt.Sprintf("Action: %s, at %s risk", r.Tool, r.Risk.Level)}
	var amounts []string
	for _, unit := range slices.Sorted(maps.Keys(r.Amounts)) {
		amounts = append(amounts, fmt.Sprintf("%d %s", r.Amounts[unit], unit))
	}
	if len(amounts) > 0 {
		facts = append(facts, "Amounts: "+strings.Join(amounts, ", "))
	}
	if r.Reason != "" {
		facts = append(facts, "Why a person is asked: "+r.Reason)
	}
	return facts
}

func progressOf(r approval.Request) []string {
	var lines, approvers []string
	for _, vote := range r.Votes {
		if vote.Decision == approval.DecisionApprove { // The request's message names whoever rejected it.
			approvers = append(approvers, vote.By.ID)
		}
	}
	if len(approvers) > 0 {
		lines = append(lines, "Approved by "+strings.Join(approvers, ", "))
	}
	var missing []string
	for _, quorum := range r.Missing {
		missing = append(missing, quorum.String())
	}
	if len(missing) > 0 {
		lines = append(lines, "Still needs "+strings.Join(missing, " and "))
	}
	if r.Message != "" {
		lines = append(lines, "Note: "+r.Message)
	}
	return lines
}

func plain(text string) slackapi.RichTextSectionElement {
	return slackapi.NewRichTextSectionTextElement(text, nil)
}

func bold(text string) slackapi.RichTextSectionElement {
	return slackapi.NewRichTextSectionTextElement(text, &slackapi.RichTextSectionTextStyle{Bold: true})
}

// paragraph keeps each line one line, and short.
func paragraph(lines ...string) slackapi.Block {
	safe := make([]string, len(lines))
	for i, line := range lines {
		safe[i] = safetext.Line(line, maxNoteLength)
	}
	return slackapi.NewRichTextBlock("", slackapi.NewRichTextSection(plain(strings.Join(safe, "\n"))))
}

// listing sets lines that are already escaped apart from our own words, in a box.
func listing(heading string, lines []string) slackapi.Block {
	box := &slackapi.RichTextPreformatted{
		Type:     slackapi.RTEPreformatted,
		Elements: []slackapi.RichTextSectionElement{plain(strings.Join(lines, "\n"))},
	}
	return slackapi.NewRichTextBlock("", slackapi.NewRichTextSection(plain(heading)), box)
}

func button(action, label string, value []byte) *slackapi.ButtonBlockElement {
	return slackapi.NewButtonBlockElement(action, string(value), slackapi.NewTextBlockObject(slackapi.PlainTextType, label, false, false))
}
