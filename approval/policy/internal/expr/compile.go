package expr

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/interpreter"

	"github.com/planapply/planapply/internal/toollist"
)

// A Result is what an expression must give.
type Result int

// The results.
const (
	// Condition is true or false.
	Condition Result = iota
	// Text is a string, or a whole number to write as one.
	Text
	// Amount is a whole number.
	Amount
	// JSON is any value that JSON can hold.
	JSON
)

var results = map[Result]struct {
	words string
	kinds []types.Kind
}{
	Condition: {"true or false", []types.Kind{types.BoolKind}},
	Text:      {"a string", []types.Kind{types.StringKind, types.IntKind, types.DoubleKind}},
	Amount:    {"a whole number", []types.Kind{types.IntKind, types.DoubleKind}},
}

// A Mistake is something wrong at one place of an expression.
type Mistake struct {
	// Line counts from 1 and Column from 0, within the expression.
	Line    int
	Column  int
	Message string
}

// A Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	scope   *Scope
	tree    *ast.AST
	program cel.Program
}

// Compile returns the program of an expression that may read the given
// variables, or its first mistake.
func (s *Scope) Compile(source string, want Result, variables []string) (*Program, *Mistake) {
	parsed, issues := s.env.Parse(source)
	if issues.Err() != nil {
		mistake := firstMistake(issues)
		if want == Text {
			mistake.Message += `; text goes in quotes of its own, as in '"Refund " + args.order_id'`
		}
		return nil, mistake
	}
	checked, issues := s.env.Check(parsed)
	if issues.Err() != nil {
		return nil, s.explain(source, firstMistake(issues))
	}
	p := &Program{scope: s, tree: checked.NativeRep()}
	got := checked.OutputType()
	if want != JSON && got.Kind() != types.DynKind && !slices.Contains(results[want].kinds, got.Kind()) {
		return nil, &Mistake{Line: 1, Message: fmt.Sprintf("it must give %s, and gives %s", results[want].words, got)}
	}
	if mistake := p.findMisuse(variables); mistake != nil {
		return nil, mistake
	}
	var err error
	p.program, err = s.env.Program(checked,
		cel.CostLimit(maxCost),
		cel.CustomDecoratorV2(strictEquality),
		cel.OptimizeRegex(interpreter.MatchesRegexOptimization),
	)
	if err != nil {
		return nil, &Mistake{Line: 1, Message: err.Error()}
	}
	return p, nil
}

func firstMistake(issues *cel.Issues) *Mistake {
	first := issues.Errors()[0]
	message := strings.TrimSuffix(first.Message, " (in container '')")
	return &Mistake{Line: first.Location.Line(), Column: first.Location.Column(), Message: message}
}

// What CEL's type checker says of the mistakes that explain can add to.
var (
	unknownField = regexp.MustCompile(`^undefined field '(.*)'$`)
	unknownName  = regexp.MustCompile(`^undeclared reference to '([^']*)'`)
	mixedNumbers = regexp.MustCompile(`applied to '\((int, double|double, int)\)'$`)
)

// explain adds the likely fix to a mistake that the type checker found.
func (s *Scope) explain(source string, mistake *Mistake) *Mistake {
	if match := unknownField.FindStringSubmatch(mistake.Message); match != nil {
		var names []string
		for _, object := range s.objects {
			names = slices.AppendSeq(names, maps.Keys(object.fields))
		}
		mistake.Message += didYouMean(match[1], names)
	}
	if match := unknownName.FindStringSubmatch(mistake.Message); match != nil {
		names := slices.AppendSeq(slices.Clone(Variables), maps.Keys(s.env.Functions()))
		hint := didYouMean(match[1], names)
		if hint == "" && !strings.Contains(source, match[1]+"(") {
			hint = fmt.Sprintf("; an argument is written args.%s, and text goes in quotes", match[1])
		}
		mistake.Message = match[0] + hint // CEL's own hints name Go options.
	}
	if mixedNumbers.MatchString(mistake.Message) {
		mistake.Message += "; a schema's \"number\" is a double, so write 100.0 for 100"
	}
	return mistake
}

func didYouMean(name string, among []string) string {
	others := slices.DeleteFunc(slices.Sorted(slices.Values(among)), func(other string) bool { return other == name })
	if nearest := toollist.Nearest(name, others); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// findMisuse finds what the type checker accepts and is certainly a mistake.
func (p *Program) findMisuse(variables []string) *Mistake {
	for _, e := range p.nodes() {
		if name := e.AsIdent(); slices.Contains(Variables, name) && !slices.Contains(variables, name) {
			return p.mistakeAt(e, "%s is not known here, where there is only %s", name, strings.Join(variables, ", "))
		}
		if e.Kind() != ast.CallKind {
			continue
		}
		call := e.AsCall()
		if isOrdering(call.FunctionName()) && slices.ContainsFunc(call.Args(), func(arg ast.Expr) bool { return pathOf(arg) == "risk.level" }) {
			return p.mistakeAt(e, `this would compare levels by the alphabet; write risk.level in ["high", "critical"]`)
		}
		if subject, mistake := p.findImpossibleChoice(call); mistake != nil && strings.HasPrefix(pathOf(subject), Risk+".") {
			return mistake
		}
	}
	return nil
}

func isOrdering(function string) bool {
	return slices.Contains([]string{operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals}, function)
}

// nodes returns every part of the expression, children before their parents.
func (p *Program) nodes() []ast.NavigableExpr {
	return ast.MatchDescendants(ast.NavigateAST(p.tree), ast.AllMatcher())
}

func (p *Program) mistakeAt(e ast.Expr, format string, args ...any) *Mistake {
	at := p.tree.SourceInfo().GetStartLocation(e.ID())
	return &Mistake{Line: at.Line(), Column: at.Column(), Message: fmt.Sprintf(format, args...)}
}

// pathOf returns a variable or a chain of fields as text, such as
// "args.order.id". It returns "" for any other expression.
func pathOf(e ast.Expr) string {
	switch e.Kind() {
	case ast.IdentKind:
		return e.AsIdent()
	case ast.SelectKind:
		if owner := pathOf(e.AsSelect().Operand()); owner != "" && !e.AsSelect().IsTestOnly() {
			return owner + "." + e.AsSelect().FieldName()
		}
	}
	return ""
}
