package mcpadapter

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/internal/schema"
)

// setInput gives t its input schema, the author's or else that of In.
func setInput[In any](t *mcp.Tool) (input *schema.Schema, err error) {
	if t.InputSchema != nil {
		input, err = compile(t.InputSchema)
	} else {
		input, err = schema.For(reflect.TypeFor[In]())
	}
	if err := checkInput(input, err); err != nil {
		return nil, err
	}
	t.InputSchema = input.Input()
	return input, nil
}

func checkInput(input *schema.Schema, err error) error {
	if err != nil {
		return fmt.Errorf("field InputSchema: %w", err)
	}
	if !input.IsObject() {
		return errors.New(`the arguments must be a struct or a map, or field InputSchema must have the type "object"`)
	}
	return nil
}

// A schemaCache keeps schemas by their text, for servers that are built for each
// request and for Protect, which reads a tool's definition at each call.
type schemaCache struct {
	compile func(any) (*schema.Schema, error)

	mu     sync.Mutex
	byText map[string]*schema.Schema
}

const maxCached = 1024

var (
	handWritten = schemaCache{compile: schema.From}
	served      = schemaCache{compile: schema.Served}
)

func (c *schemaCache) get(v any) (*schema.Schema, error) {
	text, err := exactjson.Marshal(v)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	s := c.byText[string(text)]
	c.mu.Unlock()
	if s != nil {
		return s, nil
	}
	// This can take milliseconds, for which the calls of other tools need not wait.
	if s, err = c.compile(json.RawMessage(text)); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byText == nil || len(c.byText) >= maxCached {
		c.byText = map[string]*schema.Schema{}
	}
	c.byText[string(text)] = s
	return s, nil
}

// compile returns a hand-written schema, which must be valid throughout.
func compile(v any) (*schema.Schema, error) { return handWritten.get(v) }

// servedSchema returns as much of an existing tool's input schema as can be
// checked, and warns of the rest.
func (a *Adapter) servedSchema(t *mcp.Tool) (*schema.Schema, error) {
	s, err := served.get(t.InputSchema)
	if err == nil && len(s.Ignored()) > 0 {
		a.warn("parts of the input schema of %q are malformed or refer elsewhere, so arguments are not checked against them: %s",
			t.Name, safetext.Line(strings.Join(s.Ignored(), ", "), 500))
	}
	return s, err
}
