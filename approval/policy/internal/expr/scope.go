// Package expr compiles and evaluates the CEL expressions of a policy file. A
// [Scope] gives the variables their types from a tool's JSON Schemas, and
// [Scope.Compile] returns a [Program] to run over a call.
//
// Nothing is guessed: a value of the wrong type, a missing field, an overflow
// and a run that costs too much are all errors.
package expr

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
)

// The variables of an expression.
const (
	Args      = "args"
	Plan      = "plan"
	Amounts   = "amounts"
	Risk      = "risk"
	Caller    = "caller"
	Untrusted = "untrusted"
)

// Variables lists them all.
var Variables = []string{Args, Plan, Amounts, Risk, Caller, Untrusted}

// Bounds on one expression.
const (
	maxSourceLength = 10_000
	maxNesting      = 64
	maxRegexSize    = 10_000
	// maxCost is in CEL's units, of which a comparison takes about one.
	maxCost = 1_000_000
)

const (
	riskSchema = `{"required": ["level", "category", "reasons"], "properties": {
		"level": {"type": "string", "enum": ["low", "medium", "high", "critical"]},
		"category": {"type": "string", "enum": ["read", "write", "send", "delete", "payment", "access", "execute", "unknown"]},
		"reasons": {"type": "array", "items": {"type": "string"}}}}`
	callerSchema = `{"required": ["id", "tenant", "roles", "scopes"], "properties": {
		"id": {"type": "string"},
		"tenant": {"type": "string"},
		"roles": {"type": "array", "items": {"type": "string"}},
		"scopes": {"type": "array", "items": {"type": "string"}}}}`
)

var baseEnv = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.CrossTypeNumericComparisons(true),
		cel.OptionalTypes(),
		cel.EnableIdentifierEscapeSyntax(),
		cel.EnableMacroCallTracking(),
		cel.ParserExpressionSizeLimit(maxSourceLength),
		cel.ParserRecursionLimit(maxNesting),
		cel.RegexProgramSizeLimit(maxRegexSize),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
		ext.Strings(),
	)
})

// A Scope holds the types of the variables, for one tool.
type Scope struct {
	env  *cel.Env
	args *shape
	plan *shape
	// objects holds the shape of each object, by the name of its CEL type.
	objects map[string]*shape
}

// NewScope returns a scope in which args and plan have the given JSON Schemas.
// Without a schema, a variable can hold anything. Each of alsoFields, such as
// args.force, is an optional field even if its schema lacks it.
func NewScope(argsSchema, planSchema []byte, alsoFields []Field) (*Scope, error) {
	base, err := baseEnv()
	if err != nil {
		return nil, err
	}
	s := &Scope{objects: map[string]*shape{}}
	s.args = readShape(Args, argsSchema, s.objects)
	s.plan = readShape(Plan, planSchema, s.objects)
	for _, f := range alsoFields {
		if owner := s.shapeOf(f.Variable); owner.fields != nil {
			owner.addField(f.Name, field{shape: anything, optional: true})
		}
	}
	s.env, err = base.Extend(
		cel.CustomTypeProvider(provider{Provider: base.CELTypeProvider(), objects: s.objects}),
		cel.Variable(Args, s.args.cel),
		cel.Variable(Plan, s.plan.cel),
		cel.Variable(Amounts, cel.MapType(cel.StringType, cel.IntType)),
		cel.Variable(Risk, readShape(Risk, []byte(riskSchema), s.objects).cel),
		cel.Variable(Caller, readShape(Caller, []byte(callerSchema), s.objects).cel),
		cel.Variable(Untrusted, cel.BoolType),
	)
	return s, err
}

// A Field is a field directly in args or plan.
type Field struct {
	Variable string
	Name     string
}

// Has reports whether a value that fits the scope's schemas could have the field.
func (s *Scope) Has(f Field) bool {
	owner := s.shapeOf(f.Variable)
	_, declared := owner.fields[f.Name]
	return declared || owner.fields == nil
}

// FieldNames returns the fields that the schema of args or plan declares.
func (s *Scope) FieldNames(variable string) []string {
	return slices.Sorted(maps.Keys(s.shapeOf(variable).fields))
}

// CheckArgument returns an error unless the schema of args declares a field
// of this name, with a type that the JSON value has.
func (s *Scope) CheckArgument(name string, value []byte) error {
	f, declared := s.args.fields[name]
	if !declared || f.shape == anything {
		return fmt.Errorf("it declares no argument %q with a type%s", name, didYouMean(name, s.FieldNames(Args)))
	}
	_, err := toPlain(fromJSON(value, f.shape, name))
	return err
}

// DeclaresAnywhere reports whether a field of this name could be at any depth of args or plan.
func (s *Scope) DeclaresAnywhere(name string) bool {
	seen := map[*shape]bool{}
	var search func(*shape) bool
	search = func(at *shape) bool {
		if at == nil || seen[at] {
			return false
		}
		seen[at] = true
		if _, declared := at.fields[name]; declared || at == anything || at.cel.Kind() == types.MapKind {
			return true
		}
		for _, f := range at.fields {
			if search(f.shape) {
				return true
			}
		}
		return search(at.element)
	}
	return search(s.args) || search(s.plan)
}

func (s *Scope) shapeOf(variable string) *shape {
	if variable == Plan {
		return s.plan
	}
	return s.args
}

// A provider tells CEL's type checker the fields of objects. At run time they are maps.
type provider struct {
	types.Provider
	objects map[string]*shape
}

func (p provider) FindStructType(name string) (*types.Type, bool) {
	if object, ok := p.objects[name]; ok {
		return types.NewTypeTypeWithParam(object.cel), true
	}
	return p.Provider.FindStructType(name)
}

func (p provider) FindStructFieldType(name, fieldName string) (*types.FieldType, bool) {
	object, ok := p.objects[name]
	if !ok {
		return p.Provider.FindStructFieldType(name, fieldName)
	}
	f, ok := object.fields[fieldName]
	if !ok {
		return nil, false
	}
	return &types.FieldType{Type: f.cel}, true
}
