package mcptest

import (
	"context"
	"encoding/json"
	"maps"

	"github.com/planapply/planapply/approval"
)

// The fields of the adapter's form.
const (
	decisionField = "decision"
	confirmField  = "confirm"
	commentField  = "comment"
)

// An Answer is what a client does with one prompt. The zero value is [Silent].
type Answer struct {
	action    string
	content   map[string]any
	raw       string // Sent as it is, in place of action and content.
	err       error
	meanwhile func(Prompt)
	// closesIf, if set, picks the prompts that are closed with no decision instead.
	closesIf func(Prompt) bool
}

// Approve chooses "approve".
func Approve() Answer { return decide(approval.DecisionApprove) }

// ApproveAlways chooses "approve_always", whether or not the form offers it.
func ApproveAlways() Answer { return decide(approval.DecisionApproveAlways) }

// Reject chooses "reject". Unlike [Decline] it can carry a comment.
func Reject() Answer { return decide(approval.DecisionReject) }

func decide(d approval.Decision) Answer { return Accept(map[string]any{decisionField: string(d)}) }

// Decline refuses the form.
func Decline() Answer { return Answer{action: "decline"} }

// Cancel closes the form with no decision.
func Cancel() Answer { return Answer{action: "cancel"} }

// Accept submits these values, whatever the form asks for. It answers a tool's
// own questions.
func Accept(values map[string]any) Answer {
	return Answer{action: "accept", content: maps.Clone(values)}
}

// AcceptNothing accepts with no values, as some clients do by themselves. For a
// link it means that the user agreed to open it.
func AcceptNothing() Answer { return Accept(nil) }

// Silent never answers, and takes no time. For a [Legacy] client the server's
// wait ends at once in context.DeadlineExceeded, and the result is whatever the
// server then says. A [Modern] client does not come back, so the result is
// [Result.Unanswered].
func Silent() Answer { return Answer{} }

// Typing returns a with the phrase that the form asks an approver to type.
func (a Answer) Typing(phrase string) Answer { return a.with(confirmField, phrase) }

// Comment returns a with a comment for the model.
func (a Answer) Comment(text string) Answer { return a.with(commentField, text) }

// Meanwhile returns an answer that calls f while the form is open, on the
// goroutine of [Client.Call], and then answers as a does. Use it to change the
// world, or move the clock, behind the person's back.
func (a Answer) Meanwhile(f func(Prompt)) Answer {
	earlier := a.meanwhile
	a.meanwhile = func(p Prompt) {
		if earlier != nil {
			earlier(p)
		}
		f(p)
	}
	return a
}

func (a Answer) with(field string, value any) Answer {
	content := map[string]any{}
	maps.Copy(content, a.content)
	content[field] = value
	a.content = content
	return a
}

// reply returns the answer as it travels, or the error that stands for it.
func (a Answer) reply(p Prompt) (json.RawMessage, error) {
	if a.meanwhile != nil {
		a.meanwhile(p)
	}
	switch {
	case a.closesIf != nil && a.closesIf(p):
		return Cancel().reply(p)
	case a.err != nil:
		return nil, a.err
	case a.raw != "":
		return json.RawMessage(a.raw), nil
	case a.action == "":
		return nil, context.DeadlineExceeded
	}
	content := a.content
	if _, typed := content[confirmField]; !typed && content[decisionField] != nil && p.has(confirmField) {
		content = a.with(confirmField, "").content // A real form submits the box that was left empty.
	}
	return encode(struct {
		Action  string         `json:"action"`
		Content map[string]any `json:"content,omitzero"`
	}{a.action, content})
}
