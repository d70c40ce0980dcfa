package expr

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// Reads reports whether the expression uses a variable.
func (p *Program) Reads(variable string) bool {
	return slices.ContainsFunc(p.nodes(), func(e ast.NavigableExpr) bool { return e.AsIdent() == variable })
}

// ReadsField reports whether the expression takes the value of a field of this name, at any depth.
func (p *Program) ReadsField(name string) bool {
	return slices.ContainsFunc(p.nodes(), func(e ast.NavigableExpr) bool {
		_, selected, isTest := selection(e)
		return selected == name && (!isTest || e.Kind() == ast.CallKind)
	})
}

// TestedFields returns the fields of args and plan that the expression
// expects may be missing, as in has(args.force) or args.?force.
func (p *Program) TestedFields() []Field {
	var fields []Field
	for _, e := range p.nodes() {
		owner, name, isTest := selection(e)
		if isTest && (owner.AsIdent() == Args || owner.AsIdent() == Plan) {
			fields = append(fields, Field{Variable: owner.AsIdent(), Name: name})
		}
	}
	return fields
}

// selection takes apart owner.name, or one of the tests has(owner.name) and
// owner.?name. For any other expression the name is empty.
func selection(e ast.Expr) (owner ast.Expr, name string, isTest bool) {
	if e.Kind() == ast.SelectKind {
		return e.AsSelect().Operand(), e.AsSelect().FieldName(), e.AsSelect().IsTestOnly()
	}
	if call := e.AsCall(); call.FunctionName() == operators.OptSelect {
		selected, _ := call.Args()[1].AsLiteral().(types.String)
		return call.Args()[0], string(selected), true
	}
	return nil, "", false
}

// fieldOf returns what the schema says of the field that e selects.
func (p *Program) fieldOf(e ast.Expr) (field, bool) {
	if e.Kind() != ast.SelectKind || e.AsSelect().IsTestOnly() {
		return field{}, false
	}
	object, ok := p.scope.objects[p.tree.GetType(e.AsSelect().Operand().ID()).TypeName()]
	if !ok {
		return field{}, false
	}
	f, ok := object.fields[e.AsSelect().FieldName()]
	return f, ok
}

// ImpossibleChoices finds each comparison of a field with a string that its schema's enum lacks.
func (p *Program) ImpossibleChoices() []*Mistake {
	var mistakes []*Mistake
	for _, e := range p.nodes() {
		if _, mistake := p.findImpossibleChoice(e.AsCall()); mistake != nil {
			mistakes = append(mistakes, mistake)
		}
	}
	return mistakes
}

func (p *Program) findImpossibleChoice(call ast.CallExpr) (subject ast.Expr, mistake *Mistake) {
	var candidates []ast.Expr
	switch call.FunctionName() {
	case operators.Equals, operators.NotEquals:
		subject = call.Args()[0]
		if subject.Kind() == ast.LiteralKind {
			subject = call.Args()[1]
		}
		candidates = call.Args()
	case operators.In:
		subject = call.Args()[0]
		candidates = call.Args()[1].AsList().Elements()
	default:
		return nil, nil
	}
	f, ok := p.fieldOf(subject)
	if !ok || len(f.choices) == 0 {
		return nil, nil
	}
	for _, candidate := range candidates {
		text, isText := candidate.AsLiteral().(types.String)
		if isText && !slices.Contains(f.choices, string(text)) {
			return subject, p.mistakeAt(candidate, "%s is one of %s, and never %q%s",
				p.text(subject), strings.Join(f.choices, ", "), string(text), didYouMean(string(text), f.choices))
		}
	}
	return nil, nil
}

// UnguardedFields finds each optional field that the expression reads without
// making sure of it with has(). The expression runs only when each condition
// of failed is false, and held, unless it is nil, is true.
func (p *Program) UnguardedFields(failed []*Program, held *Program) []*Mistake {
	var present []string
	if held != nil {
		present = held.presentIf(held.tree.Expr(), true)
	}
	for _, earlier := range failed {
		present = append(present, earlier.presentIf(earlier.tree.Expr(), false)...)
	}
	return p.findUnguarded(ast.NavigateAST(p.tree), present)
}

func (p *Program) findUnguarded(e ast.NavigableExpr, present []string) []*Mistake {
	var mistakes []*Mistake
	if f, ok := p.fieldOf(e); ok && f.optional && !slices.Contains(present, p.text(e)) {
		name := p.text(e)
		mistakes = append(mistakes, p.mistakeAt(e, "%s is optional, and a call without it would be refused; test has(%s) first", name, name))
	}
	function := e.AsCall().FunctionName()
	children := e.Children()
	for i, child := range children {
		var guarded []string
		switch {
		// These operators ignore an error on one side if the other side
		// settles the answer, so the guard may come before or after.
		case function == operators.LogicalAnd:
			guarded = p.presentIf(children[1-i], true)
		case function == operators.LogicalOr:
			guarded = p.presentIf(children[1-i], false)
		case function == operators.Conditional && i > 0:
			guarded = p.presentIf(children[0], i == 1)
		}
		mistakes = append(mistakes, p.findUnguarded(child, slices.Concat(present, guarded))...)
	}
	return mistakes
}

// presentIf returns the fields that are certainly there when the condition e has the given value.
func (p *Program) presentIf(e ast.Expr, value bool) []string {
	if e.Kind() == ast.SelectKind && e.AsSelect().IsTestOnly() && value {
		return []string{strings.TrimSuffix(strings.TrimPrefix(p.text(e), "has("), ")")}
	}
	args := e.AsCall().Args()
	switch function := e.AsCall().FunctionName(); {
	case function == operators.LogicalNot:
		return p.presentIf(args[0], !value)
	case function == operators.LogicalAnd && value, function == operators.LogicalOr && !value:
		return slices.Concat(p.presentIf(args[0], value), p.presentIf(args[1], value))
	}
	return nil
}
