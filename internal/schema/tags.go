package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/jsontype"
)

var (
	// startsWithKey also matches invopop's bare flags ahead of a key, so that
	// "required,minimum=1" is not taken for prose and left unenforced.
	startsWithKey = regexp.MustCompile(`^\s*((required|uniqueItems|nullable),\s*)*[\w$-]+=`)
	garbledTag    = regexp.MustCompile(`(?i)(^|[\s",])json[-_]?schema\s*:`)
)

// keyTypes lists the JSON types that each tag key fits; "" is any.
var keyTypes = map[string]string{
	"title": "", "description": "", "default": "", "example": "", "required": "", "type": "",
	"deprecated": "", "readOnly": "", "writeOnly": "",
	"enum":    "string integer number boolean",
	"minimum": "integer number", "maximum": "integer number", "multipleOf": "integer number",
	"exclusiveMinimum": "integer number", "exclusiveMaximum": "integer number",
	"minLength": "string", "maxLength": "string", "pattern": "string", "format": "string",
	"minItems": "array", "maxItems": "array", "uniqueItems": "array",
	"minProperties": "object", "maxProperties": "object",
}

// HasConstraintTags reports whether some field that t leads to has a jsonschema
// tag that starts "key=", which go-sdk refuses.
func HasConstraintTags(t reflect.Type) bool {
	return jsontype.Reaches(t, func(t reflect.Type) bool {
		return t.Kind() == reflect.Struct && slices.ContainsFunc(jsontype.Fields(t), func(f jsontype.Field) bool {
			return startsWithKey.MatchString(f.Tag.Get("jsonschema"))
		})
	})
}

type tagEffect struct{ constrains, required bool }

// entries splits a tag at commas, but for those after a backslash.
func entries(tag string) []string {
	parts := strings.Split(strings.ReplaceAll(tag, `\,`, "\x00"), ",")
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(strings.TrimLeft(part, " "), "\x00", ",")
	}
	return parts
}

// description returns a field's description, in whichever style it is given.
func description(tag reflect.StructTag) string {
	text := tag.Get("jsonschema")
	if !startsWithKey.MatchString(text) {
		return cmp.Or(tag.Get("jsonschema_description"), text)
	}
	for _, entry := range entries(text) {
		if d, ok := strings.CutPrefix(entry, "description="); ok {
			return d
		}
	}
	return tag.Get("jsonschema_description")
}

func applyTags(s *jsonschema.Schema, tag reflect.StructTag) (effect tagEffect, err error) {
	text, ok := tag.Lookup("jsonschema")
	if !ok && garbledTag.MatchString(string(tag)) {
		return effect, errors.New(`it cannot be read: write jsonschema:"...", with each backslash doubled`)
	}
	s.Description = cmp.Or(description(tag), s.Description)
	if !startsWithKey.MatchString(text) {
		return effect, nil
	}
	seen := map[string]bool{}
	for _, entry := range entries(text) {
		key, value, hasValue := strings.Cut(entry, "=")
		if _, known := keyTypes[key]; !known {
			return effect, unknownKey(key)
		}
		if !hasValue {
			if key != "required" && key != "uniqueItems" {
				return effect, fmt.Errorf("%s needs a value", key)
			}
			value = "true"
		}
		if seen[key] && key != "enum" && key != "example" && (key != "default" || s.Type != "array") {
			return effect, fmt.Errorf("%s is given twice", key)
		}
		if key == "required" {
			effect.required, err = strconv.ParseBool(value)
		} else {
			err = setKeyword(s, key, value, !seen[key])
		}
		if err != nil {
			return effect, fmt.Errorf("%s=%s: %w", key, value, err)
		}
		seen[key] = true
		effect.constrains = effect.constrains || keyTypes[key] != ""
	}
	return effect, checkSense(s)
}

func unknownKey(key string) error {
	for known := range keyTypes {
		if strings.EqualFold(known, key) {
			return fmt.Errorf("unknown key %q; did you mean %s?", key, known)
		}
	}
	return fmt.Errorf(`unknown key %q; the keys are %s, and a comma inside a value is written \\,`,
		key, strings.Join(slices.Sorted(maps.Keys(keyTypes)), ", "))
}

func setKeyword(s *jsonschema.Schema, key, value string, first bool) error {
	if fits := keyTypes[key]; fits != "" {
		for s.Type == "array" && fits != "array" && s.Items != nil {
			s = s.Items // as in invopop, a list passes such constraints to its items
		}
		if !slices.Contains(strings.Fields(fits), s.Type) {
			return fmt.Errorf("it fits %s, but the field is %s", strings.ReplaceAll(fits, " ", " or "), cmp.Or(s.Type, "untyped"))
		}
	}
	if count, ok := map[string]**uint64{
		"minLength": &s.MinLength, "maxLength": &s.MaxLength, "minItems": &s.MinItems, "maxItems": &s.MaxItems,
		"minProperties": &s.MinProperties, "maxProperties": &s.MaxProperties,
	}[key]; ok {
		n, err := strconv.ParseUint(value, 10, 31)
		if err != nil {
			return errors.New("want a whole number, zero or more")
		}
		*count = &n
		return nil
	}
	if bound, ok := map[string]*json.Number{
		"minimum": &s.Minimum, "maximum": &s.Maximum, "multipleOf": &s.MultipleOf,
		"exclusiveMinimum": &s.ExclusiveMinimum, "exclusiveMaximum": &s.ExclusiveMaximum,
	}[key]; ok {
		n, err := exactjson.Parse([]byte(value))
		if err != nil || n.Kind != exactjson.Number {
			return errors.New("want a number")
		}
		if key == "multipleOf" && exactjson.ParseDecimal(n.Text).Cmp(exactjson.Decimal{}) <= 0 {
			return errors.New("it must be greater than 0")
		}
		*bound = json.Number(n.Text)
		return nil
	}
	var err error
	switch key {
	case "uniqueItems":
		s.UniqueItems, err = strconv.ParseBool(value)
	case "deprecated":
		s.Deprecated, err = strconv.ParseBool(value)
	case "readOnly":
		s.ReadOnly, err = strconv.ParseBool(value)
	case "writeOnly":
		s.WriteOnly, err = strconv.ParseBool(value)
	case "title":
		s.Title = value
	case "type":
		if s.Type != "" && s.Type != value || typeNames[value] == "" {
			return fmt.Errorf("it does not fit a field that is %s", cmp.Or(s.Type, "untyped"))
		}
		s.Type = value
	case "pattern":
		s.Pattern = value
		_, err = compilePattern(value)
	case "format":
		if s.Format = value; formats[value] == nil {
			return fmt.Errorf("unknown format; the formats are %s", strings.Join(slices.Sorted(maps.Keys(formats)), ", "))
		}
	case "enum", "default", "example":
		return addValue(s, key, value, first)
	}
	return err
}

func addValue(s *jsonschema.Schema, key, text string, first bool) error {
	of := s
	if s.Type == "array" && s.Items != nil {
		of = s.Items
	}
	var value any = text
	if of.Type != "string" {
		if json.Valid([]byte(text)) {
			value = json.RawMessage(text)
		} else if of.Type != "" {
			return errors.New("want " + typeNames[of.Type])
		}
	}
	switch {
	case key == "enum" && first:
		s.Enum = []any{value}
	case key == "enum":
		s.Enum = append(s.Enum, value)
	case key == "example":
		of.Examples = append(slices.Clip(of.Examples), value)
	case of == s:
		s.Default = value
	case first:
		s.Default = []any{value}
	default:
		list, _ := s.Default.([]any)
		s.Default = append(list, value)
	}
	return nil
}
