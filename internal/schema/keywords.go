package schema

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/planapply/planapply/internal/exactjson"
)

// containerKeywords drives three keywords in the library's place, because a
// caller chooses how long a list or a map is. The library keeps an error for
// every bad element, spends some 200 bytes on every good one, and finds
// duplicates by a hash that a caller can make collide.
type containerKeywords struct {
	*rule
	validator *validator
}

// takeContainerKeywords moves those keywords from the library's schema to r.
func (r *rule) takeContainerKeywords() {
	switch items := r.Items.(type) {
	case *jsonschema.Schema:
		r.items = items
		r.Items = nil
	case []*jsonschema.Schema:
		r.prefix = items
		if rest, ok := r.AdditionalItems.(*jsonschema.Schema); ok {
			r.items = rest
			r.AdditionalItems = nil
		}
	default:
		r.prefix = r.PrefixItems
		r.items = r.Items2020
		r.Items2020 = nil
	}
	r.names = r.PropertyNames
	r.PropertyNames = nil
	r.unique = r.UniqueItems
	r.UniqueItems = false
}

func (k containerKeywords) Validate(ctx *jsonschema.ValidatorContext, value any) {
	switch value := value.(type) {
	case []any:
		if k.unique {
			checkUnique(ctx, value)
		}
		if k.items != nil {
			k.checkItems(ctx, value)
		}
	case map[string]any:
		if k.names != nil {
			k.checkNames(ctx, value)
		}
	}
}

// maxRemembered bounds the valid scalars of one list that are not checked twice.
const maxRemembered = 2048

func (k containerKeywords) checkItems(ctx *jsonschema.ValidatorContext, elements []any) {
	item := k.validator.rules[k.items]
	typeOnly := item != nil && item.checksTypeOnly()
	valid := map[any]bool{}
	failures := 0
	for i := len(k.prefix); i < len(elements) && failures <= maxProblems; i++ {
		ctx.EvaluatedItem(i) // for unevaluatedItems
		element := elements[i]
		elementKind := kindOf(element)
		scalar := elementKind != "array" && elementKind != "object"
		if typeOnly && item.plainlyAdmits(element) || scalar && valid[element] {
			continue
		}
		if err := ctx.Validate(k.items, element, []string{strconv.Itoa(i)}); err != nil {
			ctx.AddErr(err)
			failures++
		} else if scalar && len(valid) < maxRemembered {
			valid[element] = true
		}
	}
}

// checksTypeOnly reports whether r has a type, and nothing else but annotations.
func (r *rule) checksTypeOnly() bool {
	for keyword := range r.keywords {
		if !slices.Contains([]string{"type", "title", "description", "default", "examples"}, keyword) {
			return false
		}
	}
	return r.Types != nil
}

// plainlyAdmits reports whether a value has one of r's types, by its spelling alone.
func (r *rule) plainlyAdmits(value any) bool {
	if n, ok := value.(json.Number); ok && !strings.ContainsAny(string(n), ".eE") {
		return r.namesKind("number")
	}
	return slices.Contains(r.kinds, kindOf(value))
}

func (k containerKeywords) checkNames(ctx *jsonschema.ValidatorContext, members map[string]any) {
	failures := 0
	for key := range members {
		if ctx.Validate(k.names, key, []string{key}) == nil {
			continue
		}
		ctx.AddError(&kind.PropertyNames{Property: key})
		if failures++; failures > maxProblems {
			return
		}
	}
}

func checkUnique(ctx *jsonschema.ValidatorContext, elements []any) {
	seen := map[string]int{}
	var identity []byte
	for i, element := range elements {
		identity = appendIdentity(identity[:0], element)
		if first, ok := seen[string(identity)]; ok {
			ctx.AddError(&kind.UniqueItems{Duplicates: [2]int{first, i}})
			return
		}
		seen[string(identity)] = i
	}
}

// appendIdentity appends text that exactly the equal values share.
func appendIdentity(dst []byte, value any) []byte {
	switch value := value.(type) {
	case bool:
		dst = strconv.AppendBool(dst, value)
	case string:
		dst = strconv.AppendQuote(dst, value)
	case json.Number:
		dst = append(dst, exactjson.ParseDecimal(string(value)).String()...)
	case []any:
		dst = append(dst, '[')
		for _, element := range value {
			dst = appendIdentity(dst, element)
		}
		dst = append(dst, ']')
	case map[string]any:
		dst = append(dst, '{')
		for _, key := range slices.Sorted(maps.Keys(value)) {
			dst = appendIdentity(strconv.AppendQuote(dst, key), value[key])
		}
		dst = append(dst, '}')
	}
	return append(dst, ',')
}
