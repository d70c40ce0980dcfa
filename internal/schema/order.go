package schema

import (
	"slices"

	"github.com/planapply/planapply/internal/exactjson"
)

// DeclaredFirst returns args with the members that the schema names ahead of
// the others, in every object, or nil if they already are. A bounded prompt
// shows the first members, and an open schema lets a caller invent any number.
func (s *Schema) DeclaredFirst(args []byte) []byte {
	n, err := exactjson.Parse(args)
	if err != nil || !declaredFirst([]*rule{s.root}, &n) {
		return nil
	}
	return n.Append(nil)
}

func declaredFirst(rules []*rule, n *exactjson.Node) (moved bool) {
	rules = related(rules)
	for i := range n.Kids {
		if len(n.Kids[i].Kids) > 0 {
			moved = declaredFirst(inside(rules, n, i), &n.Kids[i]) || moved
		}
	}
	rank := func(kid exactjson.Node) int {
		if slices.ContainsFunc(rules, func(r *rule) bool { return r.properties[kid.Key] != nil }) {
			return 0
		}
		return 1
	}
	order := func(a, b exactjson.Node) int { return rank(a) - rank(b) }
	if n.Kind != exactjson.Object || slices.IsSortedFunc(n.Kids, order) {
		return moved
	}
	slices.SortStableFunc(n.Kids, order)
	return true
}
