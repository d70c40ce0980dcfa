package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/planapply/planapply/internal/exactjson"
)

// The most steps that one validation may take. A step is about one subschema
// tried on one value.
const baseSteps, stepsPerByte = 1 << 18, 8

var errTooMuchWork = errors.New("the value nests too many of the schema's alternatives to be checked; make it flatter")

// changes are those that a walk may make to a value.
type changes struct {
	defaults   bool // Fill them in.
	integers   bool // Write 1.0 and 1e2 as encoding/json wants an integer.
	nulls      bool // Leave out an optional field that is null and may not be.
	nearMisses bool // Read JSON that was sent as text.
}

// A walker passes over a value before the library validates it, meeting each
// part with every subschema that the library could try there.
//
// That bounds the work. The library cannot be stopped, and tries each alternative
// afresh, so under a recursive oneOf its time is exponential in a value's depth.
// On the way the walker makes its changes, and finds keys that a Go struct would
// read differently from the schema.
type walker struct {
	*validator
	allowed changes

	steps    float64       // left to spend
	matching time.Duration // spent in patterns that backtrack
	err      error         // Either has run out, which ends the walk.

	path       exactjson.Path
	changed    bool
	problems   problems
	twins      error
	twinsAtTop bool

	defaults []Default
	filled   map[*rule]int // the index in defaults of a property's schema
	filling  []*rule       // the defaults that the walk is inside
}

func newWalker(c *validator, allowed changes, size int) *walker {
	return &walker{validator: c, allowed: allowed, steps: baseSteps + stepsPerByte*float64(size), path: make(exactjson.Path, 0, 8)}
}

// spend reports whether the walk can go on.
func (w *walker) spend(steps float64) bool {
	w.steps -= steps
	if w.steps < 0 && w.err == nil {
		w.err = errTooMuchWork
	}
	return w.err == nil
}

// visit returns value with the changes made. inMap says that the nearest schema
// above it takes keys for data.
func (w *walker) visit(value any, at place, inMap bool) any {
	if !w.spend(at.tries()) {
		return value
	}
	switch v := value.(type) {
	case json.Number:
		if respelled := w.number(v, at); respelled != v {
			return respelled
		}
	case string:
		if meant, ok := w.readText(v, at); ok {
			return w.visit(meant, at, inMap)
		}
		w.text(v, at)
	case []any:
		w.array(v, at, inMap)
	case map[string]any:
		w.object(v, at, inMap)
	}
	return value
}

// visitChild visits the value at path, which is one step below the current one.
func (w *walker) visitChild(path exactjson.Path, value any, at place, inMap bool) any {
	w.path = path
	value = w.visit(value, at, inMap)
	w.path = w.path[:len(path)-1]
	return value
}

// maxDigits bounds the exponent of a number that math/big is asked to work on.
const maxDigits = 1000

func hasHugeExponent(n json.Number) bool {
	i := strings.IndexAny(string(n), "eE")
	if i < 0 {
		return false
	}
	exponent, err := strconv.Atoi(string(n[i+1:]))
	return err != nil || exponent > maxDigits || exponent < -maxDigits
}

func (w *walker) number(n json.Number, at place) json.Number {
	// math/big reads digits in quadratic time, which matters past a thousand.
	thousands := float64(len(n) / maxDigits)
	if hasHugeExponent(n) || !w.spend(10*thousands*thousands*max(1, at.tries())) {
		w.err = fmt.Errorf("a number has more than %d digits", maxDigits)
		return n
	}
	if !w.allowed.integers || n != "-0" && !strings.ContainsAny(string(n), ".eE") {
		return n
	}
	d := exactjson.ParseDecimal(string(n))
	if !d.IsInt() || d.Size() > 40 || !at.any(func(u use) bool { return slices.Contains(u.kinds, "integer") }) {
		return n
	}
	w.changed = true
	return json.Number(d.String())
}

func (w *walker) text(s string, at place) {
	for u := range at.all {
		if _, slow := u.Pattern.(backtracking); slow {
			w.match(u.Pattern, s, u.times)
		}
	}
}

// match times a pattern that backtracks, so that many values cannot each stay
// just under the limit. The library will match it again, up to times times.
func (w *walker) match(pattern jsonschema.Regexp, s string, times float64) bool {
	slow, ok := pattern.(backtracking)
	if !ok {
		return pattern.MatchString(s)
	}
	if w.err != nil {
		return false
	}
	began := time.Now()
	matched, err := slow.re.MatchString(s)
	w.matching += time.Since(began) * time.Duration(times)
	if err != nil || w.matching > maxMatching {
		w.err = slowMatchError{}
	}
	return matched
}

func (w *walker) array(elements []any, at place, inMap bool) {
	w.spend(at.tries() * float64(len(elements)))
	var child place
	longestPrefix := at.longestPrefix()
	for i := 0; i < len(elements) && w.err == nil; i++ {
		if i <= longestPrefix {
			child = w.element(at, i)
		}
		elements[i] = w.visitChild(w.path.Index(i), elements[i], child, inMap)
	}
}

func (w *walker) object(members map[string]any, at place, inMap bool) {
	w.spend(at.tries() * float64(len(members)))
	if isMap := at.describesMap(); isMap || at.describesObject() {
		inMap = isMap
	}
	keys := w.keys(at)
	var undeclared []string
	for key, value := range members {
		if !w.spend(keys.tries()) {
			return
		}
		w.text(key, keys)
		child := w.member(at, key)
		if value == nil && w.meansAbsent(key, at, child) {
			delete(members, key)
			w.changed = true
			continue
		}
		if !child.declared && !w.miscased(key, at) && !inMap {
			undeclared = append(undeclared, key)
		}
		// A declared field with no schema of its own takes anything, maps too.
		members[key] = w.visitChild(w.path.Key(key), value, child, inMap || child.declared)
	}
	w.findTwins(undeclared)
	w.fill(members, at)
}

// miscased refuses a key that would escape a property's schema and still reach
// its Go field, since encoding/json ignores case.
func (w *walker) miscased(key string, at place) bool {
	if w.purpose == forGoValues {
		return false
	}
	var field string
	for u := range at.all {
		if slices.Contains(u.Required, key) {
			return false
		}
		if name, ok := u.folded[exactjson.Fold(key)]; ok {
			field = name
		}
	}
	if field != "" {
		w.problems.add(w.path.Key(key), "differs only by case from the field "+field)
	}
	return field != ""
}

// findTwins notes two keys of which a struct would get one and a map both, where
// the schema does not say which of those the handler has.
func (w *walker) findTwins(undeclared []string) {
	atTop := len(w.path) == 0
	if w.twins != nil && !atTop || len(undeclared) < 2 {
		return
	}
	slices.Sort(undeclared)
	if first, second, found := exactjson.CaseTwins(undeclared); found {
		w.twins = fmt.Errorf("the keys %s and %s differ only by case", w.path.Key(first).String(), w.path.Key(second).String())
		w.twinsAtTop = atTop
	}
}
