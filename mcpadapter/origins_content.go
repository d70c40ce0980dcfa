package mcpadapter

import (
	"encoding/json"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/originlog"
)

// content is the text in a result that a model may read.
type content struct {
	// texts are each JSON or plain text.
	texts []string
	// failed marks an error, which can quote an outsider and vouches for nothing.
	failed bool
}

// into returns result with c, and with the readings that apply to c.
func (c content) into(result originlog.Result, readings []originlog.Reading) originlog.Result {
	result.Texts = c.texts
	result.Readings = slices.DeleteFunc(readings, func(r originlog.Reading) bool { return r.Trusted && c.failed })
	return result
}

// contentOf takes what a handler of a tool or of a resource returned.
func contentOf(res mcp.Result, err error) content {
	var c content
	if err != nil {
		c.failed = true
		c.add(err.Error())
		if wire, ok := errors.AsType[*jsonrpc.Error](err); ok {
			c.add(string(wire.Data))
		}
		return c
	}
	switch res := res.(type) {
	case *mcp.CallToolResult:
		if res != nil && !isRefusal(res) {
			c.addToolResult(res)
		}
	case *mcp.ReadResourceResult:
		for _, item := range valueOf(res).Contents {
			c.addResource(item)
		}
	}
	return c
}

// storedContent takes a request's result, which for a guarded handler is a whole tool result.
func storedContent(result json.RawMessage) content {
	c := content{texts: []string{string(result)}}
	var members map[string]json.RawMessage
	var handlers mcp.CallToolResult
	if json.Unmarshal(result, &members) != nil || members["content"] == nil || json.Unmarshal(result, &handlers) != nil {
		return c
	}
	for name := range members {
		if !slices.Contains([]string{"content", "structuredContent", "isError", "_meta", "resultType"}, name) {
			return c
		}
	}
	handlers.StructuredContent = members["structuredContent"] // Decoding it would round its numbers.
	return contentOf(&handlers, nil)
}

// isRefusal reports whether res is the gate's own.
func isRefusal(res *mcp.CallToolResult) bool {
	_, byGate := errors.AsType[*approval.Error](res.GetError())
	return byGate && res.Meta[outcomeKey] != nil
}

func (c *content) addToolResult(res *mcp.CallToolResult) {
	c.failed = res.IsError
	for _, item := range res.Content {
		switch item := item.(type) {
		case *mcp.TextContent:
			c.add(valueOf(item).Text)
		case *mcp.EmbeddedResource:
			c.addResource(valueOf(item).Resource)
		case *mcp.ResourceLink:
			link := valueOf(item)
			c.add(link.URI, link.Name, link.Title, link.Description)
		}
	}
	switch structured := res.StructuredContent.(type) {
	case nil:
	case json.RawMessage:
		c.add(string(structured))
	default:
		// What cannot be encoded reaches no model either.
		_ = contain(func() error {
			data, err := exactjson.Marshal(structured)
			c.add(string(data))
			return err
		})
	}
}

func (c *content) addResource(item *mcp.ResourceContents) {
	if item == nil {
		return
	}
	c.add(item.URI, item.Text)
	if utf8.Valid(item.Blob) {
		c.add(string(item.Blob))
	}
}

func (c *content) add(texts ...string) {
	for _, text := range texts {
		// A typed tool's structured content is the same as its text.
		isRepeat := len(c.texts) > 0 && c.texts[len(c.texts)-1] == text
		if text != "" && !isRepeat {
			c.texts = append(c.texts, text)
		}
	}
}
