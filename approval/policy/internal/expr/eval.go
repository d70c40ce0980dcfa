package expr

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/planapply/planapply/internal/policyfile"
)

// Inputs give the variables the values of one call. The arguments and the plan
// are parsed once, and only if they are read. They are for one goroutine.
type Inputs struct {
	scope *Scope
	call  policyfile.Call
	args  ref.Val
	plan  ref.Val
}

// Inputs returns the values for the programs of this scope.
func (s *Scope) Inputs(call policyfile.Call) *Inputs { return &Inputs{scope: s, call: call} }

// ResolveName implements [interpreter.Activation].
func (in *Inputs) ResolveName(name string) (any, bool) {
	call := &in.call
	switch name {
	case Args:
		if in.args == nil {
			in.args = fromJSON(call.Args, in.scope.args, Args)
		}
		return in.args, true
	case Plan:
		if in.plan == nil {
			in.plan = fromJSON(call.Plan, in.scope.plan, Plan)
		}
		return in.plan, true
	case Amounts:
		return call.Amounts, true
	case Risk:
		return map[string]any{"level": call.Risk.Level.String(), "category": string(call.Risk.Category), "reasons": call.Risk.Reasons}, true
	case Caller:
		who := call.Caller
		return map[string]any{"id": who.ID, "tenant": who.Tenant, "roles": who.Roles, "scopes": who.Scopes}, true
	case Untrusted:
		return call.Untrusted, true
	}
	return nil, false
}

// Parent implements [interpreter.Activation].
func (*Inputs) Parent() interpreter.Activation { return nil }

// Holds evaluates a [Condition].
func (p *Program) Holds(in *Inputs) (bool, error) {
	value, _, err := p.program.Eval(in)
	if err != nil {
		return false, err
	}
	holds, ok := value.(types.Bool)
	if !ok {
		return false, wrongResult(value, Condition)
	}
	return bool(holds), nil
}

// Text evaluates a [Text].
func (p *Program) Text(in *Inputs) (string, error) {
	value, _, err := p.program.Eval(in)
	if err != nil {
		return "", err
	}
	if text, ok := value.(types.String); ok {
		return string(text), nil
	}
	if n, ok := wholeNumber(value); ok {
		return strconv.FormatInt(n, 10), nil
	}
	return "", wrongResult(value, Text)
}

// Amount evaluates an [Amount].
func (p *Program) Amount(in *Inputs) (int64, error) {
	value, _, err := p.program.Eval(in)
	if err != nil {
		return 0, err
	}
	n, ok := wholeNumber(value)
	if !ok {
		return 0, wrongResult(value, Amount)
	}
	return n, nil
}

// JSON evaluates a [JSON].
func (p *Program) JSON(in *Inputs) (json.RawMessage, error) {
	value, _, err := p.program.Eval(in)
	if err != nil {
		return nil, err
	}
	plain, err := toPlain(value)
	if err != nil {
		return nil, err
	}
	return json.Marshal(plain)
}

// wholeNumber also takes a double with no fraction, since many schemas call
// every numeric field a "number".
func wholeNumber(value ref.Val) (int64, bool) {
	switch v := value.(type) {
	case types.Int:
		return int64(v), true
	case types.Double:
		f := float64(v)
		return int64(f), f == math.Trunc(f) && math.Abs(f) < maxExactDouble
	}
	return 0, false
}

func wrongResult(value ref.Val, want Result) error {
	return fmt.Errorf("it must give %s, and gave a value of type %s that is not one", results[want].words, value.Type().TypeName())
}
