package approval

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/planapply/planapply/internal/redact"
	"github.com/planapply/planapply/internal/safetext"
)

// This file keeps a call's secrets out of the text that user code writes about
// it. An error or a reason often quotes its input, and goes on to events and logs.

// A typedValue is JSON with what is needed to find its secrets.
type typedValue struct {
	json []byte
	typ  reflect.Type
	// boxed are the keys of secret fields that typ does not show, because they sit
	// behind an interface.
	boxed []string
}

// secretNames returns the keys to mask besides those that a type tags.
func (c *call) secretNames(boxed []string) []string {
	return slices.Concat(boxed, c.act.secrets, c.fileSecrets())
}

func (c *call) findSecrets(values ...typedValue) []redact.Found {
	found := make([]redact.Found, len(values))
	for i, v := range values {
		found[i] = redact.Find(v.json, v.typ, c.secretNames(v.boxed)...)
	}
	return found
}

// valuesOf returns those of r's values that may hold secrets. r may be nil, or a
// draft with no body yet.
func (c *call) valuesOf(r *record) []typedValue {
	if r == nil || r.body == nil {
		return c.drafted
	}
	b := r.body
	var values []typedValue
	if !bytes.Equal(b.args, b.shownArgs) {
		values = append(values, typedValue{json: b.args, typ: c.act.argType, boxed: b.notes.Boxed})
	}
	if !bytes.Equal(b.effect, b.shownEffect) {
		values = append(values, typedValue{json: b.effect, typ: c.act.effectType, boxed: b.notes.Boxed})
	}
	return values
}

// withoutSecrets masks r's secrets in a hook's text, and whatever else has the shape of one.
func (c *call) withoutSecrets(r *record, text string) string {
	if text == "" {
		return ""
	}
	echoes := redact.EchoesOf(c.findSecrets(c.valuesOf(r)...)...)
	return redact.Sentence(echoes.Mask(text))
}

// errorText returns a hook's error about r as one bounded line, for the model and the trail.
func (c *call) errorText(r *record, err error) string {
	return safetext.Line(c.withoutSecrets(r, err.Error()), maxMessage)
}
