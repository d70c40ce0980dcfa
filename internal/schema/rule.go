package schema

import (
	"errors"
	"math"
	"math/big"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/planapply/planapply/internal/exactjson"
)

// A rule is the compiled form of one schema's common keywords.
type rule struct {
	never    bool
	types    []string
	choices  []choices // enum and const
	fallback *exactjson.Node
	also     []*rule // $ref and allOf
	maybe    []*rule // anyOf and the like: the general validator's, but their names count

	bounds     []bound
	multipleOf *big.Rat

	length  span
	pattern *regexp.Regexp
	format  string
	quoted  *rule

	count  span
	prefix []*rule
	items  *rule
	unique bool

	size       span
	names      []string // of properties, in order
	properties map[string]*rule
	defaulted  []string          // optional properties that get a value when absent
	folded     map[string]string // every declared name, by its folded form
	required   []string
	patterned  []patterned
	additional *rule
	keys       *rule
	pointer    bool
}

type span struct{ min, max int }

type choices struct {
	keys map[string]bool // by identity
	text string
}

// A bound is broken by a number that lies on its side, or on it if it is exclusive.
type bound struct {
	limit     exactjson.Decimal
	side      int
	exclusive bool
	text      string
}

type patterned struct {
	pattern *regexp.Regexp
	rule    *rule
}

func (r *rule) impossible() bool {
	for _, low := range r.bounds {
		for _, high := range r.bounds {
			if c := low.limit.Cmp(high.limit); low.side < high.side && (c > 0 || c == 0 && (low.exclusive || high.exclusive)) {
				return true
			}
		}
	}
	return r.length.min > r.length.max || r.count.min > r.count.max || r.size.min > r.size.max
}

// A compiler turns a schema that the general validator has vetted into rules.
type compiler struct {
	doc       *exactjson.Node
	generated bool
	rules     map[*exactjson.Node]*rule
	partial   bool // some keyword is left to the general validator
	err       error
}

func (c *compiler) compile(n *exactjson.Node) *rule {
	if r, ok := c.rules[n]; ok {
		return r
	}
	anySize := span{0, math.MaxInt}
	r := &rule{never: n.Text == "false", length: anySize, count: anySize, size: anySize}
	c.rules[n] = r
	for i := range n.Kids {
		if k := &n.Kids[i]; k.Kind != exactjson.Null || k.Key == "const" || k.Key == "default" {
			c.keyword(r, n, k)
		}
	}
	return r
}

func (c *compiler) each(list *exactjson.Node) (rules []*rule) {
	for i := range list.Kids {
		rules = append(rules, c.compile(&list.Kids[i]))
	}
	return rules
}

func (c *compiler) keyword(r *rule, parent, k *exactjson.Node) {
	addBound := func(side int, exclusive bool, words string) {
		r.bounds = append(r.bounds, bound{exactjson.ParseDecimal(k.Text), side, exclusive, words + " " + k.Text})
	}
	switch k.Key {
	case "type":
		r.types = texts(k)
	case "enum":
		r.choices = append(r.choices, newChoices(k.Kids))
	case "const":
		r.choices = append(r.choices, newChoices([]exactjson.Node{*k}))
	case "default":
		r.fallback = new(k.Clone())
		normalize(r.fallback, false)
	case "minimum", keyLeast:
		addBound(-1, false, "at least")
	case "maximum", keyMost:
		addBound(1, false, "at most")
	case "exclusiveMinimum":
		addBound(-1, true, "greater than")
	case "exclusiveMaximum":
		addBound(1, true, "less than")
	case "multipleOf":
		if r.multipleOf, _ = new(big.Rat).SetString(k.Text); r.multipleOf == nil || r.multipleOf.Sign() <= 0 {
			c.err = errors.New("multipleOf must be greater than 0")
		}
	case "minLength":
		r.length.min = whole(k)
	case "maxLength":
		r.length.max = whole(k)
	case "minItems":
		r.count.min = whole(k)
	case "maxItems":
		r.count.max = whole(k)
	case "minProperties":
		r.size.min = whole(k)
	case "maxProperties":
		r.size.max = whole(k)
	case "pattern":
		r.pattern = c.regexp(k.Text)
	case "format":
		if c.generated && formats[k.Text] != nil { // otherwise an annotation, as the specification says
			r.format = k.Text
		}
	case "uniqueItems":
		r.unique = k.Text == "true"
	case "prefixItems":
		r.prefix = c.each(k)
	case "items":
		if k.Kind == exactjson.Array { // draft-07
			r.prefix = c.each(k)
		} else {
			r.items = c.compile(k)
		}
	case "required":
		r.required = texts(k)
	case "properties":
		r.properties = map[string]*rule{}
		for i, sub := range c.each(k) {
			r.names = append(r.names, k.Kids[i].Key)
			r.properties[k.Kids[i].Key] = sub
		}
	case "patternProperties":
		for i, sub := range c.each(k) {
			r.patterned = append(r.patterned, patterned{c.regexp(k.Kids[i].Key), sub})
		}
	case "additionalProperties":
		r.additional = c.compile(k)
	case keyNames:
		r.keys = c.compile(k)
	case keyQuoted:
		r.quoted = c.compile(k)
	case keyPointer:
		r.pointer = true
	case "allOf":
		r.also = append(r.also, c.each(k)...)
	case "$ref":
		if target := c.resolve(k.Text); target != nil {
			r.also = append(r.also, c.compile(target))
		} else {
			c.partial = true
		}
	case "anyOf", "oneOf", "dependentSchemas":
		r.maybe, c.partial = append(r.maybe, c.each(k)...), true
	case "if", "then", "else":
		r.maybe, c.partial = append(r.maybe, c.compile(k)), true
	case "$id":
		c.partial = c.partial || parent != c.doc
	case "not", "contains", "propertyNames", "dependentRequired", "dependencies", "additionalItems",
		"unevaluatedItems", "unevaluatedProperties", "$dynamicRef":
		r.never = r.never || k.Key == "not" && k.Kind == exactjson.Object && len(k.Kids) == 0
		c.partial = true
	}
}

func (c *compiler) regexp(pattern string) *regexp.Regexp {
	re, err := regexp.Compile(pattern)
	c.err = errors.Join(c.err, err)
	return re
}

// resolve follows a JSON Pointer through objects, or returns nil.
func (c *compiler) resolve(ref string) *exactjson.Node {
	ref, err := url.PathUnescape(ref)
	steps := strings.Split(ref, "/")
	if err != nil || steps[0] != "#" || hasInnerID(c.doc) {
		return nil
	}
	n := c.doc
	for _, step := range steps[1:] {
		n = n.Get(strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
	}
	return n
}

// hasInnerID reports whether a subschema changes the base of references.
func hasInnerID(n *exactjson.Node) (found bool) {
	eachSubschema(n, func(_ string, sub *exactjson.Node) { found = found || sub.Get("$id") != nil || hasInnerID(sub) })
	return found
}

// finish does the work that needs every reference to be compiled.
func (c *compiler) finish() error {
	for _, r := range c.rules {
		if r.leadsTo(r, map[*rule]bool{}) {
			return errors.New("a $ref leads back to itself")
		}
	}
	for _, r := range c.rules {
		r.folded = map[string]string{}
		for _, name := range slices.Concat(r.required, r.names) {
			r.folded[exactjson.Fold(name)] = name
		}
		for _, name := range r.names {
			if !slices.Contains(r.required, name) && r.properties[name].whenAbsent() != nil {
				r.defaulted = append(r.defaulted, name)
			}
		}
	}
	return c.err
}

func (r *rule) leadsTo(target *rule, seen map[*rule]bool) bool {
	if seen[r] {
		return false
	}
	seen[r] = true
	return slices.ContainsFunc(slices.Concat(r.also, r.maybe), func(next *rule) bool {
		return next == target || next.leadsTo(target, seen)
	})
}

// whenAbsent returns the value of a property that was left out, or nil. As in
// go-sdk, an object comes into being to hold its own properties' defaults.
func (r *rule) whenAbsent() *exactjson.Node {
	if r.fallback != nil {
		return r.fallback
	}
	for _, other := range r.also {
		if other.fallback != nil {
			return other.fallback
		}
	}
	if !r.pointer && len(r.required) == 0 {
		for _, sub := range r.properties {
			if sub.whenAbsent() != nil {
				return &exactjson.Node{Kind: exactjson.Object}
			}
		}
	}
	return nil
}

func texts(n *exactjson.Node) (list []string) {
	if n.Kind == exactjson.String {
		return []string{n.Text}
	}
	for i := range n.Kids {
		list = append(list, n.Kids[i].Text)
	}
	return list
}

func whole(n *exactjson.Node) int {
	i, _ := strconv.Atoi(exactjson.ParseDecimal(n.Text).String()) // vetted as a small integer
	return i
}

func newChoices(values []exactjson.Node) choices {
	c := choices{keys: map[string]bool{}}
	var list []string
	for i := range values {
		c.keys[identity(&values[i])] = true
		list = append(list, string(values[i].Append(nil)))
	}
	c.text = strings.Join(list, ", ")
	return c
}

// identity returns a string that equal values share.
func identity(n *exactjson.Node) string {
	if n.Kind == exactjson.String {
		return `"` + n.Text
	}
	c := n.Clone()
	normalize(&c, true)
	return string(c.Append(nil))
}

// normalize sorts n's keys and, if asked, gives its numbers one spelling.
func normalize(n *exactjson.Node, numbers bool) {
	if n.Kind == exactjson.Number && numbers {
		n.Text = exactjson.ParseDecimal(n.Text).String()
	}
	if n.Kind == exactjson.Object {
		n.Sort()
	}
	for i := range n.Kids {
		normalize(&n.Kids[i], numbers)
	}
}
