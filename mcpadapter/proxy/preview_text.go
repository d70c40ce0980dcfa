package proxy

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/pins"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// resultAsText returns a tool's result for people to read. Results that differ
// in their content give different texts, since it is the text that is compared.
func resultAsText(result wire.Object) string {
	var parts []string
	for _, item := range result.List("content") {
		parts = append(parts, itemAsText(item))
	}
	if structured := result["structuredContent"]; result.Has("structuredContent") && !repeatsText(structured, parts) {
		var indented bytes.Buffer
		_ = json.Indent(&indented, pins.Canonical(structured), "", "  ") // It came out of a message that was valid.
		parts = append(parts, indented.String())
	}
	return strings.Join(parts, "\n")
}

func itemAsText(written json.RawMessage) string {
	item := wire.Parse(written)
	resource := item.Object("resource")
	switch kind := item.Text("type"); {
	case kind == "text":
		return item.Text("text")
	case kind == "resource" && resource.Has("text"):
		return resource.Text("uri") + ":\n" + resource.Text("text")
	default:
		canonical := pins.Canonical(written)
		return fmt.Sprintf("[%s, %d bytes, SHA-256 %x]", kind, len(canonical), sha256.Sum256(canonical))
	}
}

// repeatsText reports whether structured content only says again what the text
// does: it is that text as JSON, or has that text as its one field.
func repeatsText(structured json.RawMessage, texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool {
		if json.Valid([]byte(text)) && len(exactjson.Diff([]byte(text), structured)) == 0 {
			return true
		}
		fields := wire.Parse(structured)
		for key := range fields {
			return len(fields) == 1 && len(exactjson.Diff(fields[key], wire.Encode(text))) == 0
		}
		return false
	})
}
