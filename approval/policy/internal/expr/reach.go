package expr

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// maxGuesses bounds the search of [Reachable], which is exponential.
const maxGuesses = 5_000

// Reachable reports whether some call could make a condition true and each of
// the earlier ones false. A nil condition always holds. It understands &&, ||,
// ! and comparisons with a number, and takes any other part for a fact that may
// or may not hold. So false is certain, and true is only likely.
func Reachable(condition *Program, earlier []*Program) bool {
	s := search{candidates: map[string][]float64{}, chosen: map[string]float64{}}
	goal := s.translateCondition(condition)
	for _, p := range earlier {
		goal = and(goal, not(s.translateCondition(p)))
	}
	return s.satisfy(goal, slices.Sorted(maps.Keys(s.candidates)))
}

// A truth is the value of a formula while some of its subjects have none yet.
// The order makes "and" the lower of two, and "not" the negative.
type truth int

const (
	no        truth = -1
	undecided truth = 0
	yes       truth = 1
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

type formula func() truth

func and(a, b formula) formula { return func() truth { return min(a(), b()) } }
func not(a formula) formula    { return func() truth { return -a() } }

// A search looks for values that make a formula true. A subject is the text
// of a number or a fact, such as "args.cents". A fact is 0 or 1.
type search struct {
	// candidates holds, for each subject, a value from every range that the formula tells apart.
	candidates map[string][]float64
	chosen     map[string]float64
	guesses    int
}

func (s *search) satisfy(goal formula, subjects []string) bool {
	s.guesses++
	if s.guesses > maxGuesses {
		return true
	}
	if value := goal(); value != undecided {
		return value == yes
	}
	subject := subjects[0]
	defer delete(s.chosen, subject)
	for _, candidate := range s.candidates[subject] {
		s.chosen[subject] = candidate
		if s.satisfy(goal, subjects[1:]) {
			return true
		}
	}
	return false
}

func (s *search) translateCondition(p *Program) formula {
	if p == nil {
		return func() truth { return yes }
	}
	return s.translate(p, p.tree.Expr())
}

func (s *search) translate(p *Program, e ast.Expr) formula {
	if constant, ok := e.AsLiteral().(types.Bool); ok {
		return func() truth { return truthOf(bool(constant)) }
	}
	function := e.AsCall().FunctionName()
	args := e.AsCall().Args()
	switch function {
	case operators.LogicalNot:
		return not(s.translate(p, args[0]))
	case operators.LogicalAnd:
		return and(s.translate(p, args[0]), s.translate(p, args[1]))
	case operators.LogicalOr:
		return not(and(not(s.translate(p, args[0])), not(s.translate(p, args[1]))))
	}
	if holdsAt, ok := comparisons[function]; ok {
		if bound, ok := numberIn(args[1]); ok {
			return s.compare(p, args[0], bound, holdsAt)
		}
		if bound, ok := numberIn(args[0]); ok {
			return s.compare(p, args[1], bound, func(order int) bool { return holdsAt(-order) })
		}
	}
	switch function {
	case operators.Equals:
		return s.fact(p.text(args[0]) + " == " + p.text(args[1]))
	case operators.NotEquals:
		return not(s.fact(p.text(args[0]) + " == " + p.text(args[1])))
	}
	return s.fact(p.text(e))
}

// comparisons says whether each operator holds, given [cmp.Compare] of its sides.
var comparisons = map[string]func(order int) bool{
	operators.Less:          func(order int) bool { return order < 0 },
	operators.LessEquals:    func(order int) bool { return order <= 0 },
	operators.Equals:        func(order int) bool { return order == 0 },
	operators.NotEquals:     func(order int) bool { return order != 0 },
	operators.GreaterEquals: func(order int) bool { return order >= 0 },
	operators.Greater:       func(order int) bool { return order > 0 },
}

func (s *search) compare(p *Program, number ast.Expr, bound float64, holdsAt func(order int) bool) formula {
	near := []float64{math.Nextafter(bound, math.Inf(-1)), bound, math.Nextafter(bound, math.Inf(1))}
	if p.tree.GetType(number.ID()).Kind() == types.IntKind {
		near = []float64{math.Ceil(bound) - 1, math.Floor(bound), math.Floor(bound) + 1}
	}
	return s.test(p.text(number), near, func(value float64) bool { return holdsAt(cmp.Compare(value, bound)) })
}

func (s *search) fact(subject string) formula {
	return s.test(subject, []float64{0, 1}, func(value float64) bool { return value == 1 })
}

func (s *search) test(subject string, candidates []float64, holds func(value float64) bool) formula {
	for _, candidate := range candidates {
		if !slices.Contains(s.candidates[subject], candidate) {
			s.candidates[subject] = append(s.candidates[subject], candidate)
		}
	}
	return func() truth {
		value, ok := s.chosen[subject]
		if !ok {
			return undecided
		}
		return truthOf(holds(value))
	}
}

// numberIn returns the value of a literal that a float64 holds exactly, with its neighbours.
func numberIn(e ast.Expr) (float64, bool) {
	var n float64
	switch literal := e.AsLiteral().(type) {
	case types.Int:
		n = float64(literal)
	case types.Double:
		n = float64(literal)
	default:
		return 0, false
	}
	return n, math.Abs(n) < maxExactDouble
}

// text returns a part of the expression in a standard spelling.
func (p *Program) text(e ast.Expr) string {
	text, err := cel.ExprToString(e, p.tree.SourceInfo())
	if err != nil {
		return fmt.Sprintf("part %d of %p", e.ID(), p) // Equal to no other part.
	}
	return text
}
