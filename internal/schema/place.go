package schema

import (
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A use is a rule as it applies to one value.
type use struct {
	*rule
	times float64 // How often the library may try it: once for each way that leads to it.
	sure  bool    // It applies whichever alternatives are taken.
}

// A place holds every rule that may apply at one position in a value. Most
// places have one subschema, whose list of uses they share, so times and sure
// qualify the whole list.
type place struct {
	uses  []use
	times float64
	sure  bool
	owned bool // uses is not shared.

	declared bool // The schema of the parent has this key among its properties.
}

// all iterates over the uses.
func (p place) all(yield func(use) bool) {
	for _, u := range p.uses {
		if !yield(use{u.rule, u.times * p.times, u.sure && p.sure}) {
			return
		}
	}
}

// any reports whether test holds for some use.
func (p place) any(test func(use) bool) bool {
	for u := range p.all {
		if test(u) {
			return true
		}
	}
	return false
}

// add applies a subschema, which may have no rule, at p.
func (p *place) add(r *rule, times float64, sure bool) {
	if r != nil {
		p.join(place{uses: r.related.uses, times: times, sure: sure})
	}
}

func (p *place) join(other place) {
	if len(other.uses) == 0 {
		return
	}
	if len(p.uses) == 0 {
		other.declared = p.declared
		*p = other
		return
	}
	if !p.owned {
		*p = place{uses: slices.Collect(p.all), times: 1, sure: true, owned: true, declared: p.declared}
	}
	for u := range other.all {
		p.uses = merge(p.uses, u, func(a, b float64) float64 { return a + b })
	}
}

// merge adds u to uses, in which each rule appears once.
func merge(uses []use, u use, combine func(a, b float64) float64) []use {
	for i := range uses {
		if same := &uses[i]; same.rule == u.rule {
			same.times = combine(same.times, u.times)
			same.sure = same.sure || u.sure
			return uses
		}
	}
	return append(uses, u)
}

// tries returns how many subschemas the library may try on the value at p.
func (p place) tries() (n float64) {
	for u := range p.all {
		n += u.times
	}
	return n
}

// longestPrefix returns the index from which all elements have the same place.
func (p place) longestPrefix() (n int) {
	for u := range p.all {
		n = max(n, len(u.prefix))
	}
	return n
}

// describesMap reports whether the schema says that keys here are data.
func (p place) describesMap() bool {
	return p.any(func(u use) bool {
		takesOthers := u.AdditionalProperties != nil && u.AdditionalProperties != false
		return takesOthers || len(u.PatternProperties) > 0 || u.names != nil
	})
}

// describesObject reports whether the schema expects an object here, as opposed
// to saying nothing or taking anything.
func (p place) describesObject() bool {
	return p.any(func(u use) bool { return u.Properties != nil || u.namesKind("object") && !u.namesKind("array") })
}

// element returns the place of the ith element of the array at p.
func (w *walker) element(p place, i int) (child place) {
	for u := range p.all {
		if i < len(u.prefix) {
			child.add(w.rules[u.prefix[i]], u.times, u.sure)
		} else {
			child.add(w.rules[u.items], u.times, u.sure)
		}
		child.add(w.rules[u.Contains], u.times, false)
		child.add(w.rules[u.UnevaluatedItems], u.times, false)
	}
	return child
}

// member returns the place of a member of the object at p.
func (w *walker) member(p place, key string) (child place) {
	for u := range p.all {
		sub, matched := u.Properties[key]
		child.declared = child.declared || matched
		child.add(w.rules[sub], u.times, u.sure)
		for pattern, sub := range u.PatternProperties {
			if w.match(pattern, key, u.times) {
				matched = true
				child.add(w.rules[sub], u.times, u.sure)
			}
		}
		if matched {
			continue
		}
		if sub, ok := u.AdditionalProperties.(*jsonschema.Schema); ok {
			child.add(w.rules[sub], u.times, u.sure)
		}
		child.add(w.rules[u.UnevaluatedProperties], u.times, false)
	}
	return child
}

// keys returns the place of the keys of the object at p.
func (w *walker) keys(p place) (names place) {
	for u := range p.all {
		names.add(w.rules[u.names], u.times, u.sure)
	}
	return names
}
