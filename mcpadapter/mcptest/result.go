package mcptest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
)

// A Prompt is a form or a link that the server sent.
type Prompt struct {
	Message string
	// Choices are the decisions that the adapter's form offers, in order.
	Choices []approval.Decision
	// URL is set for a link, and Schema for a form.
	URL    string
	Schema json.RawMessage

	fields map[string]field
}

type field struct {
	Enum    []any `json:"enum"`
	Default any   `json:"default"`
}

func (p Prompt) has(name string) bool {
	_, ok := p.fields[name]
	return ok
}

func promptOf(params json.RawMessage) Prompt {
	var wire struct {
		Message string          `json:"message"`
		URL     string          `json:"url"`
		Schema  json.RawMessage `json:"requestedSchema"`
	}
	var schema struct {
		Properties map[string]field `json:"properties"`
	}
	// What a server words wrongly is left empty, for the test to see.
	_ = json.Unmarshal(params, &wire)
	_ = json.Unmarshal(wire.Schema, &schema)
	p := Prompt{Message: wire.Message, URL: wire.URL, Schema: wire.Schema, fields: schema.Properties}
	for _, choice := range p.fields[decisionField].Enum {
		p.Choices = append(p.Choices, approval.Decision(fmt.Sprint(choice)))
	}
	return p
}

// A Result is how a call ended.
type Result struct {
	// OK means that the tool answered, and not with an error.
	OK bool
	// Code is the gate's reason for an error. It is empty for any other error,
	// such as a guarded handler's own.
	Code approval.Code
	// Replayed marks the success of an earlier call.
	Replayed bool
	// Unanswered means that a [Modern] client left a prompt open, so the server
	// had no last word.
	Unanswered bool
	// Err is a protocol error, such as for a tool that does not exist.
	Err error

	// RequestID is empty where the reply names none, as for a guarded tool's success.
	RequestID string
	// Ticket and Summary are a plan's, or those that check_status gave.
	Ticket, Summary string
	// SameAs is set if the reply says that its request may be a repeat.
	SameAs *approval.SameAs
	// Text joins the text content.
	Text string
	// Structured is the structured content, if any. See [Decode].
	Structured json.RawMessage
	// Prompts are those of this call, in order.
	Prompts []Prompt
	// Raw is the server's last reply. It is nil if Err is set.
	Raw *mcp.CallToolResult
}

// ApplyArgs returns the arguments with which to apply the plan that r holds.
func (r Result) ApplyArgs() map[string]any {
	args := map[string]any{"ticket": r.Ticket}
	if r.Summary != "" {
		args["summary"] = r.Summary
	}
	return args
}

// String describes the result for a failure message.
func (r Result) String() string {
	switch {
	case r.Err != nil:
		return "protocol error: " + r.Err.Error()
	case r.Unanswered:
		return "a prompt was left open"
	case r.OK:
		return "success: " + cmp.Or(r.Text, string(r.Structured))
	}
	return "error: " + r.Text
}

// Decode returns a successful call's value: the action's result for an apply
// or single tool, and for any other tool its structured content. It stops the
// test if the call did not succeed or the value does not fit T.
func Decode[T any](t testing.TB, r Result) T {
	t.Helper()
	if !r.OK {
		t.Fatalf("mcptest: want a success to decode, got %v", r)
	}
	data := r.Structured
	if e := envelopeOf(data); e.Status == "applied" {
		data = e.Result
	}
	var v T
	if err := json.Unmarshal(data, &v); err != nil {
		t.Fatalf("mcptest: decoding %q as %T: %v", data, v, err)
	}
	return v
}

// An envelope holds what the adapter puts in structured content.
type envelope struct {
	RequestID string           `json:"request_id"`
	Ticket    string           `json:"ticket"`
	Summary   string           `json:"summary"`
	SameAs    *approval.SameAs `json:"same_as"`
	Status    string           `json:"status"`
	Replayed  *bool            `json:"replayed"`
	Result    json.RawMessage  `json:"result"`
}

func envelopeOf(structured json.RawMessage) (e envelope) {
	_ = json.Unmarshal(structured, &e) // A tool's own content can have any shape.
	if e.RequestID == "" || e.Replayed == nil {
		e.Status, e.Replayed = "", new(false)
	}
	return e
}

// A turn is one reply to tools/call.
type turn struct {
	Type       string          `json:"resultType"`
	State      string          `json:"requestState"`
	Structured json.RawMessage `json:"structuredContent"`
	Requests   map[string]struct {
		Method string          `json:"method"`
		Params json.RawMessage `json:"params"`
	} `json:"inputRequests"`
}

func (t turn) needsInput() bool { return t.Type == "input_required" }

// read returns a reply both as a result and as a step of a conversation.
func read(data json.RawMessage) (Result, turn) {
	var (
		raw mcp.CallToolResult
		t   turn
	)
	if err := cmp.Or(json.Unmarshal(data, &raw), json.Unmarshal(data, &t)); err != nil {
		return Result{Err: fmt.Errorf("reading the reply: %w", err)}, turn{}
	}
	var texts []string
	for _, c := range raw.Content {
		if text, ok := c.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	e := envelopeOf(t.Structured)
	outcome, _ := raw.Meta["planapply/outcome"].(map[string]any)
	code, _ := outcome["code"].(string)
	id, _ := outcome["request_id"].(string)
	r := Result{
		OK: !raw.IsError && !t.needsInput(), Unanswered: t.needsInput(), Replayed: *e.Replayed || code == "replayed",
		RequestID: cmp.Or(id, e.RequestID), Ticket: e.Ticket, Summary: e.Summary, SameAs: e.SameAs,
		Text: strings.Join(texts, "\n"), Structured: t.Structured, Raw: &raw,
	}
	if twin, ok := outcome["same_as"].(map[string]any); ok {
		r.SameAs = &approval.SameAs{RequestID: fmt.Sprint(twin["request_id"]), State: approval.State(fmt.Sprint(twin["state"]))}
	}
	if raw.IsError {
		r.Code = approval.Code(code)
	}
	return r, t
}
