package schema

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/planapply/planapply/internal/exactjson"
)

// Accept validates a client's canonical arguments and returns the canonical
// JSON to decode: valid defaults filled in, and integers such as 1.0 respelled
// for Go. Missing arguments are an empty object. In a schema from [For], null
// for an optional field leaves it out. Errors name the field and quote no value.
func (s *Schema) Accept(args []byte) ([]byte, error) {
	v := s.examine(args, false)
	if err := cmp.Or(v.err, v.twins); err != nil {
		return nil, err
	}
	return v.valid, nil
}

// AcceptInDoubt is [Schema.Accept] for a caller that can ask a person. Below the
// top level, an object that the schema leaves open is often a map, so keys that
// only their case tells apart are a doubt there, and no error.
func (s *Schema) AcceptInDoubt(args []byte) (Reading, error) {
	v := s.examine(args, false)
	if v.err != nil {
		return Reading{}, v.err
	}
	if v.twinsAtTop {
		return Reading{}, v.twins
	}
	return Reading{JSON: v.valid, Doubt: v.twins}, nil
}

// Coerce is [Schema.Accept] for a tool that decodes the result itself and shows
// what it makes of it. It also takes the near misses that real clients send, and
// returns what they plainly mean: a quoted number or boolean, null for an
// optional field, and an object or array written as text.
func (s *Schema) Coerce(args []byte) ([]byte, error) {
	v, _ := s.examineLeniently(args)
	return v.valid, v.err
}

// A Reading is what arguments mean by the schema, where the handler gets them
// as they were sent.
type Reading struct {
	// JSON has the defaults filled in and the near misses read. It is for hooks.
	JSON []byte
	// Defaults are those in JSON, by path.
	Defaults []Default
	// Doubt, if not nil, says why the handler may read the arguments otherwise:
	// they hold a near miss, or keys that only their case tells apart.
	Doubt error
}

// A Default is the value that the schema gives a field that was left out.
type Default struct {
	Path  string
	Value json.RawMessage
	// Others counts the further places that it fills, as in a list's other items.
	Others int
}

// Read takes what [Schema.Coerce] does, and says what it made of it.
func (s *Schema) Read(args []byte) (Reading, error) {
	v, nearMiss := s.examineLeniently(args)
	if v.err != nil {
		return Reading{}, v.err
	}
	slices.SortFunc(v.defaults, func(a, b Default) int { return cmp.Compare(a.Path, b.Path) })
	return Reading{JSON: v.filled, Defaults: v.defaults, Doubt: cmp.Or(nearMiss, v.twins)}, nil
}

// Check enforces the tags' constraints on JSON marshalled from a Go value. It
// applies no defaults, and takes null for an empty list or map, or for absence.
func (s *Schema) Check(data []byte) error {
	if s.constraints == nil {
		return nil
	}
	return s.constraints.run(data, changes{}).err
}

// examineLeniently reads near misses only in arguments that are invalid without
// that, so that it never changes a valid call. nearMiss is what made them invalid.
func (s *Schema) examineLeniently(args []byte) (v verdict, nearMiss error) {
	strict := s.examine(args, false)
	if strict.err == nil || strict.gaveUp {
		return strict, nil
	}
	return s.examine(args, true), strict.err
}

// examine accepts arguments that are valid with their defaults, as go-sdk's typed
// tools do, or without them, as JSON Schema does. A default that is valid alone
// can still break a rule of the whole, such as oneOf.
func (s *Schema) examine(args []byte, nearMisses bool) verdict {
	if s.IsObject() && (len(args) == 0 || string(args) == "null") {
		args = []byte("{}")
	}
	allowed := changes{defaults: true, integers: true, nearMisses: nearMisses, nulls: nearMisses || s.generated}
	v := s.run(args, allowed)
	if v.err == nil || v.gaveUp || len(v.defaults) == 0 {
		return v
	}
	allowed.defaults = false
	if bare := s.run(args, allowed); bare.err == nil {
		v.valid = bare.valid
		v.err = nil
	}
	return v
}

// A verdict is the outcome of holding a value to a schema.
type verdict struct {
	filled     []byte // The value with the changes made.
	valid      []byte // The same, unless its defaults made it invalid.
	defaults   []Default
	twins      error // Two keys differ only by case, where the schema describes no map.
	twinsAtTop bool
	err        error
	gaveUp     bool // err is about the work needed, and no other reading is cheaper.
}

// run makes the allowed changes to a JSON value and validates the result.
func (c *validator) run(data []byte, allowed changes) verdict {
	if len(data) >= worthOutlining && json.Valid(data) {
		if v, ok := c.runOnOutline(data, allowed); ok {
			return v
		}
	}
	return c.runOnTree(data, allowed)
}

func (c *validator) runOnTree(data []byte, allowed changes) verdict {
	value, err := exactjson.Tree(data)
	if err != nil {
		return verdict{err: err, gaveUp: true}
	}
	w := newWalker(c, allowed, len(data))
	value = w.visit(value, c.top, false)
	if w.err != nil {
		return verdict{err: w.err, gaveUp: true}
	}
	if w.changed {
		if data, err = exactjson.Marshal(value); err != nil {
			return verdict{err: err, gaveUp: true}
		}
	}
	invalid, err := c.validate(value)
	if err != nil {
		return verdict{err: err, gaveUp: true}
	}
	w.problems.addInvalid(c, invalid, value)
	v := verdict{filled: data, defaults: w.defaults, twins: w.twins, twinsAtTop: w.twinsAtTop, err: w.problems.err()}
	if v.err == nil {
		v.valid = data
	}
	return v
}
