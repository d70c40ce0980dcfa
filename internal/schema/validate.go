package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/safetext"
)

const (
	maxProblems = 4
	maxProblem  = 300  // runes
	maxDigits   = 1000 // of a number that math/big is asked to work on
	maxFilled   = 100  // defaults inside defaults, which a $ref can make endless
)

var typeNames = map[string]string{
	"null": "null", "boolean": "a boolean", "integer": "an integer", "number": "a number",
	"string": "a string", "array": "an array", "object": "an object",
}

// A validator holds one value to rules, changing it where Accept says so.
type validator struct {
	generated bool
	fromGo    bool // the Go type vouches for the structure; change nothing that matters
	changed   bool
	filling   int
	problems  []string
}

func (v *validator) fail(path exactjson.Path, format string, args ...any) {
	if !v.done() {
		v.problems = append(v.problems, safetext.Line(path.String()+" "+fmt.Sprintf(format, args...), maxProblem))
	}
}

func (v *validator) done() bool { return len(v.problems) > maxProblems }

func (v *validator) err() error {
	if len(v.problems) == 0 {
		return nil
	}
	if v.done() {
		v.problems[maxProblems] = "and more"
	}
	return errors.New(strings.Join(v.problems, "; "))
}

func (v *validator) value(r *rule, n *exactjson.Node, path exactjson.Path) {
	switch {
	case r == nil || v.done():
		return
	case v.fromGo && n.Kind == exactjson.Null:
		v.within(r.count, 0, "item", path)
		v.within(r.size, 0, "key", path)
		return
	case r.never:
		v.fail(path, "is not allowed")
		return
	case !v.fromGo && !r.admits(n):
		var want []string
		for _, name := range r.types {
			want = append(want, typeNames[name])
		}
		v.fail(path, "must be %s, not %s", strings.Join(want, " or "), describe(n, r))
		return
	}
	for _, c := range r.choices {
		if !c.keys[identity(n)] {
			v.fail(path, "must be one of %s", c.text)
			return
		}
	}
	switch n.Kind {
	case exactjson.Number:
		v.number(r, n, path)
	case exactjson.String:
		v.text(r, n, path)
	case exactjson.Array:
		v.array(r, n, path)
	case exactjson.Object:
		v.object(r, n, path)
	}
	for _, other := range r.also {
		v.value(other, n, path)
	}
	if len(r.maybe) > 0 && len(n.Kids) > 0 {
		v.spelling([]*rule{r}, n, path)
	}
}

func (r *rule) admits(n *exactjson.Node) bool {
	return r.types == nil || slices.Contains(r.types, n.Kind.String()) ||
		n.Kind == exactjson.Number && slices.Contains(r.types, "integer") && exactjson.ParseDecimal(n.Text).IsInt()
}

func describe(n *exactjson.Node, r *rule) string {
	if n.Kind == exactjson.Number && slices.Contains(r.types, "integer") {
		return "a fraction"
	}
	return typeNames[n.Kind.String()]
}

func (v *validator) within(s span, n int, unit string, path exactjson.Path) bool {
	limit, words := s.min, "at least"
	if n > s.max {
		limit, words = s.max, "at most"
	} else if n >= s.min {
		return true
	}
	if limit != 1 {
		unit += "s"
	}
	v.fail(path, "must have %s %d %s", words, limit, unit)
	return false
}

func (v *validator) number(r *rule, n *exactjson.Node, path exactjson.Path) {
	d := exactjson.ParseDecimal(n.Text)
	for _, b := range r.bounds {
		if c := d.Cmp(b.limit); c == b.side || c == 0 && b.exclusive {
			v.fail(path, "must be %s", b.text)
			return
		}
	}
	if r.multipleOf != nil {
		if d.Size() > maxDigits {
			v.fail(path, "has more than %d digits", maxDigits)
		} else if x, ok := new(big.Rat).SetString(d.String()); !ok || !x.Quo(x, r.multipleOf).IsInt() {
			places, _ := r.multipleOf.FloatPrec()
			v.fail(path, "must be a multiple of %s", r.multipleOf.FloatString(places))
		}
	}
	// 1.0, 1e2 and -0 are integers to JSON Schema, but not to encoding/json.
	if (n.Text == "-0" || strings.ContainsAny(n.Text, ".eE")) && d.IsInt() && d.Size() <= 40 && slices.Contains(r.types, "integer") {
		n.Text, v.changed = d.String(), true
	}
}

func (v *validator) text(r *rule, n *exactjson.Node, path exactjson.Path) {
	switch {
	case !v.within(r.length, utf8.RuneCountInString(n.Text), "character", path):
	case r.pattern != nil && !r.pattern.MatchString(n.Text):
		v.fail(path, "must match the pattern %s", r.pattern)
	case r.format != "" && !formats[r.format](n.Text):
		v.fail(path, "must be in the format %s", r.format)
	case r.quoted != nil:
		if inner, err := exactjson.Parse([]byte(n.Text)); err != nil {
			v.fail(path, "must be a string that holds a JSON value")
		} else {
			v.value(r.quoted, &inner, path)
		}
	}
}

func (r *rule) item(i int) *rule {
	if i < len(r.prefix) {
		return r.prefix[i]
	}
	return r.items
}

func (v *validator) array(r *rule, n *exactjson.Node, path exactjson.Path) {
	if !v.within(r.count, len(n.Kids), "item", path) {
		return
	}
	for i := range n.Kids {
		v.value(r.item(i), &n.Kids[i], path.Index(i))
	}
	if r.unique {
		seen := make(map[string]int, len(n.Kids))
		for i := range n.Kids {
			id := identity(&n.Kids[i])
			if first, ok := seen[id]; ok {
				v.fail(path, "must have unique items, but %d and %d are equal", first, i)
				return
			}
			seen[id] = i
		}
	}
}

func (v *validator) object(r *rule, n *exactjson.Node, path exactjson.Path) {
	if v.generated && !v.fromGo {
		v.dropNulls(r, n)
	}
	for i := 0; i < len(n.Kids) && !v.done(); i++ {
		v.member(r, &n.Kids[i], path.Key(n.Kids[i].Key))
	}
	if !v.fromGo {
		v.fill(r, n, path)
		for _, name := range r.required {
			if n.Get(name) == nil {
				v.fail(path.Key(name), "is required")
			}
		}
	}
	v.within(r.size, len(n.Kids), "key", path)
}

// dropNulls removes optional fields that are null: models write that for "none",
// and a portable schema has no way to allow it.
func (v *validator) dropNulls(r *rule, n *exactjson.Node) {
	before := len(n.Kids)
	n.Kids = slices.DeleteFunc(n.Kids, func(kid exactjson.Node) bool {
		if kid.Kind != exactjson.Null {
			return false
		}
		sub := r.properties[kid.Key]
		return sub != nil && !sub.admits(&kid) && !slices.Contains(r.required, kid.Key)
	})
	v.changed = v.changed || len(n.Kids) < before
}

func (v *validator) fill(r *rule, n *exactjson.Node, path exactjson.Path) {
	before := len(n.Kids)
	for _, name := range r.defaulted {
		if n.Get(name) != nil || v.done() {
			continue
		}
		if v.filling >= maxFilled {
			v.fail(path, "has defaults that nest without end")
			return
		}
		sub := r.properties[name]
		kid := sub.whenAbsent().Clone()
		kid.Key = name
		v.filling++
		v.value(sub, &kid, path.Key(name))
		v.filling--
		n.Kids = append(n.Kids, kid)
	}
	if len(n.Kids) > before {
		n.Sort()
		v.changed = true
	}
}

func (v *validator) member(r *rule, kid *exactjson.Node, path exactjson.Path) {
	sub, declared := r.properties[kid.Key]
	if !declared && v.miscased(r, kid.Key, path) {
		return
	}
	v.value(sub, kid, path)
	for _, p := range r.patterned {
		if p.pattern.MatchString(kid.Key) {
			declared = true
			v.value(p.rule, kid, path)
		}
	}
	if r.keys != nil {
		key := validator{}
		if key.value(r.keys, &exactjson.Node{Kind: exactjson.String, Text: kid.Key}, nil); key.err() != nil {
			v.fail(path, "is not a valid key: want an integer within range")
		}
	}
	switch {
	case declared || r.additional == nil:
	case !r.additional.never:
		v.value(r.additional, kid, path)
	case v.fromGo:
	case len(r.names) == 0:
		v.fail(path, "is not a known field")
	default:
		v.fail(path, "is not a known field (the fields are %s)", strings.Join(r.names, ", "))
	}
}

// miscased refuses a key that would escape a property's schema and still reach
// its Go field, since encoding/json ignores case.
func (v *validator) miscased(r *rule, key string, path exactjson.Path) bool {
	if len(r.folded) == 0 || v.fromGo {
		return false
	}
	name, ok := r.folded[exactjson.Fold(key)]
	if ok = ok && name != key; ok {
		v.fail(path, "differs only by case from the field %s", name)
	}
	return ok
}

// spelling looks for miscased keys under every rule that may apply to n,
// including the alternatives that only the general validator judges.
func (v *validator) spelling(rules []*rule, n *exactjson.Node, path exactjson.Path) {
	rules = related(rules)
	for i := 0; i < len(n.Kids) && len(v.problems) == 0; i++ {
		kid, at := &n.Kids[i], path.Child(n, i)
		if n.Kind == exactjson.Object && !slices.ContainsFunc(rules, func(r *rule) bool { return r.properties[kid.Key] != nil }) &&
			slices.ContainsFunc(rules, func(r *rule) bool { return v.miscased(r, kid.Key, at) }) {
			return
		}
		if len(kid.Kids) > 0 {
			v.spelling(inside(rules, n, i), kid, at)
		}
	}
}

// related adds to rules every other that may apply to the same value.
func related(rules []*rule) []*rule {
	for i := 0; i < len(rules); i++ {
		for _, other := range slices.Concat(rules[i].also, rules[i].maybe) {
			if !slices.Contains(rules, other) {
				rules = append(rules, other)
			}
		}
	}
	return rules
}

// inside returns what rules, which apply to n, say of its ith child.
func inside(rules []*rule, n *exactjson.Node, i int) (inner []*rule) {
	add := func(r *rule) {
		if r != nil && !slices.Contains(inner, r) {
			inner = append(inner, r)
		}
	}
	key := n.Kids[i].Key
	for _, r := range rules {
		if n.Kind == exactjson.Array {
			add(r.item(i))
			continue
		}
		add(cmp.Or(r.properties[key], r.additional))
		for _, p := range r.patterned {
			if p.pattern.MatchString(key) {
				add(p.rule)
			}
		}
	}
	return inner
}
