package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/planapply/planapply/approval/policy/internal/expr"
	"github.com/planapply/planapply/approval/policy/internal/yamldoc"
	"github.com/planapply/planapply/internal/policyfile"
)

// An entry is one item of tools. It implements [policyfile.Expressions].
type entry struct {
	fileName string
	plain    *policyfile.Entry
	match    []name
	secrets  []name

	// Each of these is nil if the entry leaves it out.
	summary  *expression
	resource *expression
	key      *expression

	amounts     []namedExpression
	rules       []rule
	previewAt   yamldoc.Position
	previewArgs []namedExpression

	// expressions holds all of the above and those of the rules.
	expressions []*expression
	typed       typedCache
}

// An expression is CEL as it was written. It is compiled again for each tool's schemas.
type expression struct {
	source string
	// label is what messages call it.
	label     string
	written   yamldoc.Value
	want      expr.Result
	variables []string
	untyped   *expr.Program
}

type namedExpression struct {
	name string
	*expression
}

type rule struct {
	at      yamldoc.Position
	verdict policyfile.Verdict
	// when is nil for a rule that always holds.
	when *expression
	// typing is nil unless the phrase is computed.
	typing *expression
}

// Describe implements [policyfile.Expressions].
func (e *entry) Describe(call policyfile.Call) (policyfile.Impact, error) {
	if !e.plain.Describes {
		return policyfile.Impact{}, nil
	}
	t := e.typedFor(call.ArgsSchema, call.PlanSchema)
	if t.err != nil {
		return policyfile.Impact{}, t.err
	}
	inputs := t.scope.Inputs(call)
	var impact policyfile.Impact
	var err error
	if impact.Summary, err = t.text(e.summary, inputs); err != nil {
		return policyfile.Impact{}, err
	}
	if impact.Resource, err = t.text(e.resource, inputs); err != nil {
		return policyfile.Impact{}, err
	}
	if impact.Key, err = t.text(e.key, inputs); err != nil {
		return policyfile.Impact{}, err
	}
	for _, amount := range e.amounts {
		n, err := t.programs[amount.expression].Amount(inputs)
		if err == nil && (n < 0 || n > maxAmount) {
			err = fmt.Errorf("it must be from 0 to %d", int64(maxAmount))
		}
		if err != nil {
			return policyfile.Impact{}, e.failure(amount.expression, err)
		}
		if impact.Amounts == nil {
			impact.Amounts = make(map[string]int64, len(e.amounts))
		}
		impact.Amounts[amount.name] = n
	}
	return impact, nil
}

// Judge implements [policyfile.Expressions].
func (e *entry) Judge(call policyfile.Call) (policyfile.Verdict, error) {
	if len(e.rules) == 0 {
		return policyfile.Verdict{}, nil
	}
	t := e.typedFor(call.ArgsSchema, call.PlanSchema)
	if t.err != nil {
		return policyfile.Verdict{}, t.err
	}
	inputs := t.scope.Inputs(call)
	for i := range e.rules {
		r := &e.rules[i]
		if r.when != nil {
			holds, err := t.programs[r.when].Holds(inputs)
			if err != nil {
				return policyfile.Verdict{}, e.failure(r.when, err)
			}
			if !holds {
				continue
			}
		}
		return t.verdictOf(r, inputs)
	}
	return policyfile.Verdict{Decision: policyfile.Ask}, nil
}

func (t *typedEntry) verdictOf(r *rule, inputs *expr.Inputs) (policyfile.Verdict, error) {
	if r.typing == nil {
		return r.verdict, nil
	}
	phrase, err := t.text(r.typing, inputs)
	if err != nil {
		return policyfile.Verdict{}, err
	}
	if strings.TrimSpace(phrase) == "" {
		return policyfile.Verdict{}, t.entry.failure(r.typing, errors.New("it is empty"))
	}
	verdict := r.verdict
	verdict.Phrase = phrase
	return verdict, nil
}

// PreviewArguments implements [policyfile.Expressions].
func (e *entry) PreviewArguments(call policyfile.Call) (json.RawMessage, error) {
	t := e.typedFor(call.ArgsSchema, call.PlanSchema)
	if t.err != nil {
		return nil, t.err
	}
	inputs := t.scope.Inputs(call)
	arguments := map[string]json.RawMessage{}
	for _, argument := range e.previewArgs {
		value, err := t.programs[argument.expression].JSON(inputs)
		if err != nil {
			return nil, e.failure(argument.expression, err)
		}
		arguments[argument.name] = value
	}
	return json.Marshal(arguments)
}

// text evaluates x, or returns "" if x is nil.
func (t *typedEntry) text(x *expression, inputs *expr.Inputs) (string, error) {
	if x == nil {
		return "", nil
	}
	text, err := t.programs[x].Text(inputs)
	if err != nil {
		return "", t.entry.failure(x, err)
	}
	return text, nil
}

// failure says where an expression that failed on a call was written.
func (e *entry) failure(x *expression, err error) error {
	return newProblem(e.fileName, x.written.Position(), Mistyped, fmt.Sprintf("%s failed: %v", x.label, err))
}
