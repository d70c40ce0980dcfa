package proxy

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/relay"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// An answer is the upstream's result of a gated call. The adapter needs it in
// go-sdk's types, which drop what they do not know, so it is kept in both forms.
type answer struct {
	written wire.Object
	typed   *mcp.CallToolResult
}

// readAnswer cannot fail, since the effect has happened whatever its result looks like.
func readAnswer(result json.RawMessage) *answer {
	written := wire.Parse(result)
	typed := &mcp.CallToolResult{IsError: written.Flag("isError")}
	if relay.AsksForInput(written) {
		// The adapter reads only the keys. The client gets the questions as they were written.
		typed.InputRequests = mcp.InputRequestMap{}
		for key := range written.Object("inputRequests") {
			typed.InputRequests[key] = &mcp.ElicitParams{}
		}
		typed.RequestState = written.Text("requestState")
		return &answer{written: written, typed: typed}
	}
	for _, item := range written.List("content") {
		typed.Content = append(typed.Content, readContent(item))
	}
	if written.Has("structuredContent") {
		typed.StructuredContent = written["structuredContent"]
	}
	for key, value := range written.Object("_meta") {
		if typed.Meta == nil {
			typed.Meta = mcp.Meta{}
		}
		typed.Meta[key] = value
	}
	return &answer{written: written, typed: typed}
}

// readContent returns an item of a kind that go-sdk does not know as text.
func readContent(item json.RawMessage) mcp.Content {
	var holder mcp.CallToolResult // go-sdk decodes an item only inside a result.
	if json.Unmarshal(slices.Concat([]byte(`{"content":[`), item, []byte(`]}`)), &holder) != nil || len(holder.Content) != 1 {
		return &mcp.TextContent{Text: string(item)}
	}
	return holder.Content[0]
}

// restore encodes the adapter's result. Where that is the upstream's, it is
// sent as the upstream wrote it, with what the adapter added. a may be nil.
func (a *answer) restore(res *mcp.CallToolResult) (json.RawMessage, error) {
	result, err := encodeResult(res, nil)
	if err != nil {
		return nil, err
	}
	encoded := wire.Parse(result)
	switch {
	case a != nil && a.isIn(res):
		restored := maps.Clone(a.written)
		if notes := encoded.List("content"); len(notes) > len(a.typed.Content) {
			restored.Set("content", append(a.written.List("content"), notes[len(a.typed.Content):]...))
		}
		if res.RequestState != "" {
			restored["requestState"] = encoded["requestState"]
		}
		return restored.JSON(), nil
	case res.InputRequests != nil: // The gate's own form. go-sdk would label it on its way out.
		delete(encoded, "content")
		encoded.Set("resultType", "input_required")
		return encoded.JSON(), nil
	}
	return result, nil
}

// isIn reports whether res is this answer, whole, and not the gate's words or a shortened copy.
func (a *answer) isIn(res *mcp.CallToolResult) bool {
	if _, refused := errors.AsType[*approval.Error](res.GetError()); refused {
		return false
	}
	items := len(a.typed.Content)
	return len(res.Content) >= items && slices.Equal(res.Content[:items], a.typed.Content) &&
		len(res.Meta) == len(a.typed.Meta) && res.IsError == a.typed.IsError &&
		(res.InputRequests == nil) == (a.typed.InputRequests == nil)
}
