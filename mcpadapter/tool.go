package mcpadapter

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/glob"
	"github.com/planapply/planapply/internal/schema"
)

// Keys of a tool's _meta.
const (
	gateKey   = "planapply/gate"
	promptKey = "anthropic/requiresUserInteraction"
)

// The ways in which a tool is gated.
const (
	kindPlan     = "plan"
	kindApply    = "apply"
	kindSingle   = "single"
	kindGuarded  = "guarded"
	kindAdvisory = "advisory"
)

// A marker says that a tool is gated. Clients see only its kind. It is not a
// plain string, so that neither a definition read from another server nor a
// copy under another name can talk its way past [Adapter.Protect].
type marker struct{ kind, tool string }

func (m marker) MarshalText() ([]byte, error) { return []byte(m.kind), nil }

// mark gives t a _meta of its own, with a marker.
func mark(t *mcp.Tool, kind string) {
	meta := make(mcp.Meta, len(t.Meta)+1)
	maps.Copy(meta, t.Meta)
	meta[gateKey] = marker{kind, t.Name}
	t.Meta = meta
}

// kindOf returns how t is gated in this process, or "".
func kindOf(t *mcp.Tool) string {
	if m, ok := t.Meta[gateKey].(marker); ok && m.tool == t.Name {
		return m.kind
	}
	return ""
}

// maxName leaves room for the prefix that clients put before a tool's name.
const maxName = 54

func checkName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if name == "" || len(name) > maxName || strings.Trim(name, allowed) != "" {
		return fmt.Errorf("the tool name %q must be 1 to %d letters, digits, _ or -, or some clients hide the tool", name, maxName)
	}
	return nil
}

// newTool returns one of an action's tools, starting from the author's. It
// keeps only the hints that are the author's to give.
func newTool(base *mcp.Tool, kind, name, description, lesson string) (*mcp.Tool, error) {
	t := valueOf(base)
	t.Name = cmp.Or(t.Name, name)
	t.Description = strings.TrimSpace(cmp.Or(t.Description, description) + "\n\n" + lesson)
	hints := valueOf(t.Annotations)
	hints.ReadOnlyHint, hints.IdempotentHint = kind == kindPlan, kind == kindApply
	if kind == kindPlan || hints.DestructiveHint == nil {
		hints.DestructiveHint = new(kind != kindPlan)
	}
	t.Annotations = &hints
	mark(&t, kind)
	switch {
	case t.OutputSchema != nil:
		return nil, fmt.Errorf("field OutputSchema of the %s tool must be nil: the adapter sets it", kind)
	case t.InputSchema != nil && kind == kindApply:
		return nil, errors.New("field InputSchema of the apply tool must be nil: the adapter sets it")
	}
	return &t, checkName(t.Name)
}

// checkBudgets finds a budget that names an action's tool and not the action,
// and so would limit nothing.
func (a *Adapter) checkBudgets(action string, tools ...string) error {
	for i, b := range a.engine.Budgets {
		for _, tool := range tools {
			if glob.Match(b.Tools, tool) && !glob.Match(b.Tools, action) {
				return fmt.Errorf("the gate's Budgets[%d].Tools, %q, matches the tool %s but would not limit it: it must match the action's name", i, b.Tools, tool)
			}
		}
	}
	return nil
}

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

// compiled keeps schemas by their text, for servers that are built per request.
var compiled struct {
	sync.Mutex
	byText map[string]*schema.Schema
}

const maxCompiled = 1024

func compile(v any) (*schema.Schema, error) {
	text, err := exactjson.Marshal(v)
	if err != nil {
		return nil, err
	}
	compiled.Lock()
	defer compiled.Unlock()
	if s := compiled.byText[string(text)]; s != nil {
		return s, nil
	}
	s, err := schema.From(json.RawMessage(text))
	if err != nil {
		return nil, err
	}
	if compiled.byText == nil || len(compiled.byText) >= maxCompiled {
		compiled.byText = map[string]*schema.Schema{}
	}
	compiled.byText[string(text)] = s
	return s, nil
}

// mustRegister panics on a wrong registration, as go-sdk does.
func mustRegister(function, name string, err error) {
	if err != nil {
		panic(fmt.Sprintf("mcpadapter: %s %q: %v", function, name, err))
	}
}

// inWords writes a lifetime for a tool's description.
func inWords(d time.Duration) string {
	n, unit := d.Seconds(), "second"
	switch {
	case d%time.Hour == 0:
		n, unit = d.Hours(), "hour"
	case d%time.Minute == 0:
		n, unit = d.Minutes(), "minute"
	}
	if n != 1 {
		unit += "s"
	}
	return fmt.Sprintf("%g %s", n, unit)
}
