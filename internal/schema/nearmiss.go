package schema

import (
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/exactjson"
)

// maxTextDepth bounds the nesting of JSON that is sent as text.
const maxTextDepth = 64

// wants reports whether some subschema at p names a JSON type.
func (p place) wants(kind string) bool {
	return p.any(func(u use) bool { return u.namesKind(kind) })
}

// refuses reports whether the schema leaves no room at p for a JSON type: one
// rule that always applies wants others, or every alternative does.
func (p place) refuses(kind string) bool {
	wanted := p.wants(kind)
	return p.any(func(u use) bool { return u.kinds != nil && !u.namesKind(kind) && (u.sure || !wanted) })
}

// readText returns the value that a string spells, where the schema wants such a
// value and no string. Clients that are unsure of a field's type quote it.
func (w *walker) readText(text string, at place) (meant any, ok bool) {
	if !w.allowed.nearMisses || !at.refuses("string") {
		return nil, false
	}
	if text == "True" || text == "False" { // as Python prints them
		text = strings.ToLower(text)
	}
	data, err := exactjson.Canonical([]byte(text), maxTextDepth)
	if err == nil {
		meant, err = exactjson.Tree(data)
	}
	if err != nil || kindOf(meant) == "string" || !at.wants(kindOf(meant)) {
		return nil, false
	}
	w.changed = true
	return meant, true
}

// meansAbsent reports whether null for a member stands for leaving it out. Models
// write that for "none", and a portable schema has no way to allow it.
func (w *walker) meansAbsent(key string, object, member place) bool {
	if !w.allowed.nulls || !member.declared || !member.refuses("null") {
		return false
	}
	return !object.any(func(u use) bool { return u.sure && slices.Contains(u.Required, key) })
}
