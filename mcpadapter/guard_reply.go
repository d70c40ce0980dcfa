package mcpadapter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/ask"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/safetext"
)

// An ownReply carries, through the engine, a handler's answer that is no success.
type ownReply struct {
	res   *mcp.CallToolResult
	err   error
	cause error // What the engine reads: the text to record, and marks such as NotApplied.
}

func (r *ownReply) Error() string { return r.cause.Error() }
func (r *ownReply) Unwrap() error { return r.cause }

// judge puts a handler's answer in the engine's terms.
func judge(res *mcp.CallToolResult, err error) (*mcp.CallToolResult, error) {
	switch {
	case err != nil:
		return nil, &ownReply{err: err, cause: err}
	case res == nil:
		return &mcp.CallToolResult{}, nil
	case ask.NeedsInput(res):
		return nil, &ownReply{res: res, cause: approval.Pause()}
	case !res.IsError:
		return res, nil
	}
	cause := res.GetError()
	if cause == nil {
		cause = errors.New(cmp.Or(textOf(res), "the tool reported an error"))
	}
	return nil, &ownReply{res: res, cause: cause}
}

// guardedFailure passes on the handler's own error or question, and words the rest.
func (x *exchange) guardedFailure(ctx context.Context, e *approval.Error, earlier *mcp.CallToolResult) (*mcp.CallToolResult, error) {
	own, ok := errors.AsType[*ownReply](e)
	switch {
	case ok && e.Code == approval.ErrFailed:
		return own.res, own.err
	case ok && e.Continue != "":
		res, err := x.asker().Carry(own.res, memo{Continue: e.Continue}.encode())
		if err != nil {
			x.adapter.fault(ctx, "passing on a tool's question failed", x.action, err)
			return nil, x.refuse(ctx, approval.ErrUnavailable, "the tool's own question could not be sent")
		}
		return res, nil
	case earlier != nil:
		return x.adapter.failure(e, textOf(earlier)), nil
	}
	return nil, e
}

// annotated returns a handler's result, with a note only if it is a replay or
// an approver wrote something.
func annotated(res approval.Result[*mcp.CallToolResult]) *mcp.CallToolResult {
	out := valueOf(res.Value) // The handler may share its own between calls.
	var notes []string
	if res.Replayed {
		notes = append(notes, replayedNote)
		out.Meta = mcp.Meta{}
		maps.Copy(out.Meta, valueOf(res.Value).Meta)
		out.Meta[outcomeKey] = map[string]any{"code": "replayed", "request_id": res.RequestID}
	}
	for _, c := range commentsOf(res.Votes) {
		notes = append(notes, fmt.Sprintf("Approved by %q, who wrote: %q", c.By, c.Text))
	}
	if notes != nil {
		out.Content = append(slices.Clip(out.Content), &mcp.TextContent{Text: strings.Join(notes, "\n")})
	}
	if res.JSON == nil { // Sent as it is, it would fail in the transport, after the effect.
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: noResultNote}}}
	}
	if out.Content == nil {
		out.Content = []mcp.Content{}
	}
	return &out
}

// textOf returns a result's text, or failing that its structured content.
func textOf(res *mcp.CallToolResult) string {
	var texts []string
	for _, c := range res.Content {
		if t, ok := c.(*mcp.TextContent); ok && t != nil {
			texts = append(texts, t.Text)
		}
	}
	if texts == nil && res.StructuredContent != nil {
		if data, err := exactjson.Marshal(res.StructuredContent); err == nil {
			return string(safetext.JSON(data))
		}
	}
	return strings.Join(texts, "\n")
}
