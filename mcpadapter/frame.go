package mcpadapter

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/internal/ask"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/safetext"
)

// A go-sdk client ends its session on a message that is longer than its frame.
// So a reply that would be is shortened, and says what it leaves out. One that
// fits is never changed.
const (
	// maxReply leaves room for the envelope and for what go-sdk adds to _meta.
	maxReply = min(mcp.DefaultMaxLineLength, mcp.DefaultMaxEventSize) - 256<<10
	// maxEscape is how many bytes JSON may spend on one, as in \u003c.
	maxEscape = 6

	// A shortened reply is small enough for a model to read.
	outlineLines = 100
	outlineWidth = 200
	keptItems    = 20
	keptBytes    = 8 << 10 // Of one item of content.

	// shortenedKey marks such a reply in its _meta, with the size of the whole.
	shortenedKey = "planapply/shortened"
)

// encodedSize returns the length of v as go-sdk sends it. What does not encode
// is never sent, and counts as nothing.
func encodedSize(v any) int {
	data, _ := json.Marshal(v)
	return len(data)
}

// oversize reports whether res is too long to send, and if so how long it is.
func oversize(res *mcp.CallToolResult) (size int, over bool) {
	if isShortText(res) {
		return 0, false
	}
	size = encodedSize(res)
	return size, size > maxReply
}

// isShortText spares the usual reply a second encoding.
func isShortText(res *mcp.CallToolResult) bool {
	structured, isEncoded := res.StructuredContent.(json.RawMessage)
	if res.StructuredContent != nil && !isEncoded || res.Meta != nil || ask.NeedsInput(res) || len(res.Content) != 1 {
		return false
	}
	text, _ := res.Content[0].(*mcp.TextContent)
	if text == nil || text.Meta != nil || text.Annotations != nil {
		return false
	}
	return (len(structured)+len(text.Text))*maxEscape < maxReply
}

// A shortener is one of our own replies that holds an author's value.
type shortener interface {
	// shorten puts an outline in that value's place, within the tool's output schema.
	shorten()
}

func (r *planReply) shorten() { r.Plan = outlineObject("plan", r.Plan) }

func (r *statusReply) shorten() { r.Result = outlineObject("result", r.Result) }

// The output schema gives an applied result its type, which an outline lacks.
func (r *appliedReply) shorten() {
	outline := strings.Join(safetext.Fields(r.Result, outlineLines, outlineWidth), "\n")
	r.Note = strings.TrimSpace(r.Note + " It succeeded. Do not repeat it. " + outlineNote("result", r.Result) + "\n" + outline)
	r.Result = nil
}

func outlineObject(what string, value json.RawMessage) json.RawMessage {
	data, _ := exactjson.Marshal(struct { // Strings always encode.
		Shortened string   `json:"shortened"`
		Outline   []string `json:"outline"`
	}{outlineNote(what, value), safetext.Fields(value, outlineLines, outlineWidth)})
	return data
}

func outlineNote(what string, value json.RawMessage) string {
	return fmt.Sprintf("The %s is %d bytes, which is too large to send. This outline shows part of it, and says what is left out.", what, len(value))
}

// fitResult is the last step of every tool's reply. It returns res, or a
// shortened copy if res is too long. The copy is an error only if res is one, or
// asks a question.
func fitResult(res *mcp.CallToolResult) *mcp.CallToolResult {
	if res == nil {
		return nil
	}
	size, over := oversize(res)
	if !over {
		return res
	}
	if ask.NeedsInput(res) { // Part of a question cannot be answered.
		failed := &mcp.CallToolResult{}
		failed.SetError(fmt.Errorf("the tool stopped to ask a question of %d bytes, which is too large to send", size))
		return failed
	}

	note := fmt.Sprintf("This reply was shortened, since its %d bytes are too many to send.", size)
	if !res.IsError {
		note += " The call succeeded. Do not repeat it."
	}
	short := *res
	short.Meta = shortMeta(res.Meta, size)
	short.Content = append(shortContent(res.Content), &mcp.TextContent{Text: note})
	if encodedSize(&short) <= maxReply {
		return &short // Clients check structured content against a schema, so it goes whole or not at all.
	}
	structured, _ := exactjson.Marshal(res.StructuredContent) // It has encoded once already.
	outline := strings.Join(safetext.Fields(structured, outlineLines, outlineWidth), "\n")
	short.Content = append(short.Content, &mcp.TextContent{Text: outlineNote("structured content", structured) + "\n" + outline})
	short.StructuredContent = nil
	return &short
}

// shortMeta returns the _meta of a shortened reply. A handler's own is kept if it is small.
func shortMeta(meta mcp.Meta, size int) mcp.Meta {
	short := mcp.Meta{shortenedKey: map[string]any{"bytes": size}}
	keepAll := encodedSize(meta) <= keptBytes
	for key, value := range meta {
		if keepAll || key == outcomeKey && encodedSize(value) <= keptBytes {
			short[key] = value
		}
	}
	return short
}

// shortContent keeps the first items and the last, which may be the gate's note
// of a replay or an approver's comment. Each is cut to size.
func shortContent(items []mcp.Content) []mcp.Content {
	if extra := len(items) - keptItems; extra > 0 {
		gap := &mcp.TextContent{Text: fmt.Sprintf("[%d more items are left out]", extra)}
		items = slices.Concat(items[:keptItems-1], []mcp.Content{gap, items[len(items)-1]})
	}
	var short []mcp.Content
	for _, item := range items {
		size := encodedSize(item)
		text, isText := item.(*mcp.TextContent)
		switch {
		case size <= keptBytes:
			short = append(short, item)
		case isText:
			short = append(short, &mcp.TextContent{Text: shortText(text.Text)})
		default:
			short = append(short, &mcp.TextContent{Text: fmt.Sprintf("[An item of %d bytes, which is not text, is left out]", size)})
		}
	}
	return short
}

func shortText(text string) string {
	if len(text) <= keptBytes {
		return text
	}
	start := strings.ToValidUTF8(text[:keptBytes], "") // The cut may split a character.
	return fmt.Sprintf("%s\n[%d more bytes are left out]", start, len(text)-len(start))
}

// fitError is [fitResult] for a protocol error, such as a guarded handler's own.
func fitError(err error) error {
	if err == nil {
		return nil
	}
	sent := jsonrpc.Error{Code: jsonrpc.CodeInternalError}
	if own, ok := errors.AsType[*jsonrpc.Error](err); ok {
		sent = *own
	}
	sent.Message = err.Error()
	size := encodedSize(&sent)
	if size <= maxReply {
		return err
	}
	return &jsonrpc.Error{
		Code:    sent.Code,
		Message: fmt.Sprintf("%s\n[This error was shortened, and any data left out, since its %d bytes are too many to send]", shortText(sent.Message), size),
	}
}
