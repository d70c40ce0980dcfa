package mcpadapter

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/jsontype"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/internal/schema"
	"github.com/planapply/planapply/risk"
)

const outcomeKey = "planapply/outcome"

// failure returns e as a result. It has text only, because some clients check
// structured content against the output schema even on errors.
func (a *Adapter) failure(e *approval.Error, earlierResult string) *mcp.CallToolResult {
	text := e.Error()
	if e.Code == approval.ErrPending {
		if a.hasStatus.Load() {
			text += " " + checkStatusName + " can wait for the decision."
		}
		if link := a.link(e.RequestID); link != "" {
			text += " Give the user this link, where a reviewer can decide it: " + link
		}
	}
	if e.Waiting {
		text += a.howToWithdraw()
	}
	if earlierResult != "" {
		text += " Its result was: " + earlierResult
	}
	outcome := map[string]any{"code": string(e.Code)}
	if e.RequestID != "" {
		outcome["request_id"] = e.RequestID
	}
	if e.SameAs != nil {
		outcome["same_as"] = map[string]any{"request_id": e.SameAs.RequestID, "state": string(e.SameAs.State)}
	}
	if e.Scope != "" {
		outcome["scope"] = e.Scope
	}
	res := &mcp.CallToolResult{Meta: mcp.Meta{outcomeKey: outcome}, Content: []mcp.Content{&mcp.TextContent{Text: text}}}
	res.SetError(e) // For the server's own middleware.
	return res
}

// success returns v as a result. If that is too long to send and v is a
// [shortener], v is shortened.
func success(v any) (*mcp.CallToolResult, error) {
	res, err := textAndStructure(v)
	reply, canShorten := v.(shortener)
	if err != nil || !canShorten {
		return res, err
	}
	size, over := oversize(res)
	if !over {
		return res, nil
	}
	reply.shorten()
	res, err = textAndStructure(reply)
	if err != nil {
		return nil, err
	}
	res.Meta = shortMeta(nil, size)
	return res, nil
}

// textAndStructure says v twice, since clients show the model one form or the other.
func textAndStructure(v any) (*mcp.CallToolResult, error) {
	data, err := exactjson.Marshal(v)
	if err != nil {
		return nil, fmt.Errorf("encoding the reply: %w", err)
	}
	data = safetext.JSON(data)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(data)}}, StructuredContent: json.RawMessage(data)}, nil
}

type riskReply struct {
	Level   string   `json:"level"`
	Reasons []string `json:"reasons"`
}

func riskOf(a risk.Assessment) riskReply { return riskReply{a.Level.String(), a.Reasons} }

// A comment is what a person wrote beside a decision.
type comment struct {
	By   string `json:"by"`
	Text string `json:"text"`
}

func commentsOf(votes []approval.Vote) (comments []comment) {
	for _, v := range votes {
		if v.Reason != "" {
			comments = append(comments, comment{v.By.ID, v.Reason})
		}
	}
	return comments
}

type appliedReply struct {
	RequestID string          `json:"request_id"`
	Status    string          `json:"status"`
	Replayed  bool            `json:"replayed"`
	Result    json.RawMessage `json:"result,omitempty"`
	Comments  []comment       `json:"comments,omitempty"`
	Note      string          `json:"note,omitempty"`
}

const (
	replayedNote = "This is the result of an earlier call. It did not run again."
	noResultNote = "It succeeded, but its result could not be encoded. Do not repeat it."
)

// applied is the answer of an apply tool, or a single one.
func applied[R any](a *Adapter, res approval.Result[R], err error) (*mcp.CallToolResult, error) {
	if e, ok := errors.AsType[*approval.Error](err); ok {
		return a.failure(e, string(safetext.JSON(res.JSON))), nil
	}
	if err != nil {
		return nil, err
	}
	reply := appliedReply{RequestID: res.RequestID, Status: "applied", Replayed: res.Replayed, Result: res.JSON, Comments: commentsOf(res.Votes)}
	switch {
	case res.Replayed:
		reply.Note = replayedNote
	case res.JSON == nil:
		reply.Note = noResultNote
	}
	return success(&reply)
}

// appliedSchema describes an [appliedReply] whose result has the given type.
var appliedSchema = jsontype.PerType(func(t reflect.Type) json.RawMessage {
	result := json.RawMessage("{}") // For a type that no portable schema describes.
	if s, err := schema.For(t); err == nil {
		result = s.Output()
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{"request_id":{"type":"string"},`+
		`"status":{"type":"string","enum":["applied"]},"replayed":{"type":"boolean"},"result":%s,`+
		`"comments":%s,"note":{"type":"string"}},"required":["request_id","status","replayed"]}`,
		result, schemaOf[[]comment]().Output())
})

// schemaOf returns the schema of one of this package's own types.
func schemaOf[T any]() *schema.Schema {
	s, err := schema.For(reflect.TypeFor[T]())
	if err != nil {
		panic("mcpadapter: " + err.Error())
	}
	return s
}
