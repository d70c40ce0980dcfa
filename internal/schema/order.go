package schema

import (
	"slices"

	"github.com/planapply/planapply/internal/exactjson"
)

// DeclaredFirst returns accepted args with the members that the schema names
// ahead of the others, in every object, or nil if they already are. A bounded
// prompt shows the first members, and an open schema lets a caller invent any number.
func (s *Schema) DeclaredFirst(args []byte) []byte {
	// Nearly every call is in order, which a scan can tell without a tree.
	scanner := exactjson.NewScanner(args)
	if newWalker(s.validator, changes{}, len(args)).inOrder(&scanner, s.top) {
		return nil
	}
	n, err := exactjson.Parse(args)
	if err != nil {
		return nil
	}
	newWalker(s.validator, changes{}, len(args)).order(&n, s.top)
	return n.Append(nil)
}

func (w *walker) inOrder(s *exactjson.Scanner, at place) bool {
	switch s.Peek() {
	case '[':
		s.SkipBracket()
		for i := 0; s.Peek() != ']'; i++ {
			if !w.inOrder(s, w.element(at, i)) {
				return false
			}
		}
		s.SkipBracket()
	case '{':
		s.SkipBracket()
		for pastDeclared := false; s.Peek() != '}'; {
			child := w.member(at, s.Text())
			if child.declared && pastDeclared || !w.inOrder(s, child) {
				return false
			}
			pastDeclared = !child.declared
		}
		s.SkipBracket()
	case '"':
		s.SkipText()
	default:
		s.Literal()
	}
	return true
}

func (w *walker) order(n *exactjson.Node, at place) {
	if n.Kind == exactjson.Array {
		for i := range n.Kids {
			w.order(&n.Kids[i], w.element(at, i))
		}
		return
	}
	var declared, others []exactjson.Node
	for _, kid := range n.Kids {
		child := w.member(at, kid.Key)
		w.order(&kid, child)
		if child.declared {
			declared = append(declared, kid)
		} else {
			others = append(others, kid)
		}
	}
	n.Kids = slices.Concat(declared, others)
}
