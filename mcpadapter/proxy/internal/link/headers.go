package link

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// A modern server over HTTP can ask, with x-mcp-header in a tool's schema, for
// arguments to be repeated in headers. It refuses a call that lacks them.

type toolCall struct{ schema, arguments json.RawMessage }

type toolCallKey struct{}

// ForTool returns the context in which to call a tool that has this input schema.
func ForTool(ctx context.Context, schema, arguments json.RawMessage) context.Context {
	return context.WithValue(ctx, toolCallKey{}, toolCall{schema: schema, arguments: arguments})
}

// argumentHeaders returns the headers that the call in ctx needs.
func argumentHeaders(ctx context.Context) http.Header {
	header := http.Header{}
	if call, ok := ctx.Value(toolCallKey{}).(toolCall); ok && strings.Contains(string(call.schema), "x-mcp-header") {
		addArgumentHeaders(header, wire.Parse(call.schema), wire.Parse(call.arguments))
	}
	return header
}

func addArgumentHeaders(header http.Header, schema, arguments wire.Object) {
	for key, written := range schema.Object("properties") {
		if !arguments.Has(key) {
			continue
		}
		property := wire.Parse(written)
		addArgumentHeaders(header, property, arguments.Object(key))
		name := property.Text("x-mcp-header")
		if value, ok := headerValue(arguments[key]); ok && name != "" {
			header.Set("Mcp-Param-"+name, value)
		}
	}
}

// headerValue spells a string, an integer or a boolean as MCP specifies.
func headerValue(argument json.RawMessage) (string, bool) {
	const prefix, suffix = "=?base64?", "?="
	value, err := exactjson.Parse(argument)
	switch {
	case err != nil:
		return "", false
	case value.Kind == exactjson.Number:
		number := exactjson.ParseDecimal(value.Text)
		return number.String(), number.IsInt()
	case value.Kind != exactjson.String:
		return value.Text, value.Kind == exactjson.Bool
	}
	text := value.Text
	printable := !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	looksEncoded := strings.HasPrefix(text, prefix) && strings.HasSuffix(text, suffix)
	if printable && !looksEncoded && strings.TrimSpace(text) == text {
		return text, true
	}
	return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix, true
}
