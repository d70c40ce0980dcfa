package ticket

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"
)

// A Ring holds the keys in use. The first seals and all of them open.
// It never changes and is safe for concurrent use.
type Ring struct {
	keys []Key
}

var errNoKeys = errors.New("ticket: the ring has no keys")

// NewRing returns a ring of one or more different keys. The first seals.
func NewRing(keys ...Key) (*Ring, error) {
	if len(keys) == 0 {
		return nil, errNoKeys
	}
	r := new(Ring)
	for i, k := range keys {
		if k.material == nil {
			return nil, fmt.Errorf("ticket: key %d is the zero Key: use GenerateKey or ParseKey", i+1)
		}
		if slices.ContainsFunc(r.keys, func(earlier Key) bool { return earlier.writtenID() == k.writtenID() }) {
			return nil, fmt.Errorf("ticket: key %d repeats the id of an earlier key", i+1)
		}
		r.keys = append(r.keys, k)
	}
	return r, nil
}

// writtenID tells a key from the same one in quotes, so that a ring may list both.
func (k Key) writtenID() [keyIDSize]byte {
	if quoted := k.material().quoted; quoted != nil {
		return quoted.id
	}
	return k.material().id
}

// ParseRing reads keys that are separated by commas or white space, each as
// [ParseKey] does. The first seals. The whole list may be in quotes too.
func ParseRing(s string) (*Ring, error) {
	written := splitKeys(s)
	texts := written
	// The quotes at the two ends of "a","b" are not a pair.
	if len(written) > 1 && unquote(written[0]) == written[0] {
		list, _ := cutQuotes(strings.Join(written, ","))
		texts = splitKeys(list)
	}
	if len(texts) != len(written) {
		return nil, errors.New("ticket: a quote stands apart from the keys: remove the quotes")
	}
	var keys []Key
	for i, text := range texts {
		k, err := parseKey(unquote(text), written[i])
		if err != nil {
			return nil, fmt.Errorf("ticket: key %d: %w", i+1, err)
		}
		keys = append(keys, k)
	}
	return NewRing(keys...)
}

func splitKeys(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// RingFromEnv reads the named environment variable as [ParseRing] does.
// An unset or empty variable is an error.
func RingFromEnv(name string) (*Ring, error) {
	r, err := ParseRing(os.Getenv(name))
	if err != nil {
		return nil, fmt.Errorf("%w (in the environment variable %s)", err, name)
	}
	return r, nil
}

func (r *Ring) empty() bool { return r == nil || len(r.keys) == 0 }

func (r *Ring) find(id [keyIDSize]byte) *material {
	for _, k := range r.keys {
		m := k.material()
		if m.id == id {
			return m
		}
		if m.quoted != nil && m.quoted.id == id {
			return m.quoted
		}
	}
	return nil
}
