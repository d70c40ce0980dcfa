package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/exactjson"
)

// findDefaults works out what each optional property is when it is left out.
func (c *validator) findDefaults() {
	for _, r := range c.rules {
		if strings.HasPrefix(r.Location, documentURL) { // A metaschema's defaults are not the author's.
			r.fallback = c.ownDefault(r)
		}
	}
	for _, r := range c.rules {
		for _, name := range slices.Sorted(maps.Keys(r.Properties)) {
			if !slices.Contains(r.Required, name) && c.hasFallback(c.rules[r.Properties[name]]) {
				r.defaults = append(r.defaults, name)
			}
		}
	}
}

// ownDefault returns the default that r gives or refers to, unless r itself
// refuses it. Schemas made from Python often have "default": null for a string.
func (c *validator) ownDefault(r *rule) []byte {
	for u := range r.related.all {
		value, ok := u.keywords["default"]
		if !ok || !u.sure {
			continue
		}
		data, err := exactjson.Marshal(value)
		property := *c
		property.root = r.Schema
		property.top = r.related
		if err != nil || property.run(data, changes{}).err != nil {
			return nil
		}
		return data
	}
	return nil
}

// hasFallback reports whether a property gets a value when it is left out. As in
// go-sdk, an object comes into being to hold its own properties' defaults.
func (c *validator) hasFallback(r *rule) bool {
	if r == nil {
		return false
	}
	if _, isPointer := r.keywords[keyPointer]; r.fallback == nil && !isPointer && len(r.Required) == 0 {
		for _, sub := range r.Properties {
			if c.hasFallback(c.rules[sub]) {
				r.fallback = []byte("{}")
			}
		}
	}
	return r.fallback != nil
}

// fill adds the defaults that an object lacks. Those of an alternative stay out,
// since the object may be an instance of another.
func (w *walker) fill(members map[string]any, at place) {
	if !w.allowed.defaults {
		return
	}
	for u := range at.all {
		for _, name := range u.defaults {
			property := w.rules[u.Properties[name]]
			_, present := members[name]
			// Through a $ref, a default could hold itself without end.
			if !present && u.sure && !slices.Contains(w.filling, property) && w.spend(float64(len(name)+len(property.fallback))) {
				members[name] = w.defaultOf(name, property, w.member(at, name))
			}
		}
	}
}

// defaultOf returns a property's default, with the defaults inside it filled in.
func (w *walker) defaultOf(name string, property *rule, at place) any {
	value, _ := exactjson.Tree(property.fallback) // It was marshalled here.
	w.filling = append(w.filling, property)
	value = w.visitChild(w.path.Key(name), value, at, true)
	w.filling = w.filling[:len(w.filling)-1]
	w.changed = true
	if len(w.filling) > 0 {
		return value // It is noted as a part of the outer default.
	}

	if i, again := w.filled[property]; again {
		w.defaults[i].Others++
		return value
	}
	if w.filled == nil {
		w.filled = map[*rule]int{}
	}
	w.filled[property] = len(w.defaults)
	data, _ := exactjson.Marshal(value) // A tree always marshals.
	w.defaults = append(w.defaults, Default{Path: w.path.Key(name).String(), Value: data})
	return value
}
