package yamldoc

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// Text returns a scalar as it was written, so that a name such as 007 or no
// stays itself. It must not be empty.
func (v Value) Text() string {
	if !v.Exists() {
		return ""
	}
	if v.node.Kind != yaml.ScalarNode || isNull(v.node) || strings.TrimSpace(v.node.Value) == "" {
		v.failType("some text")
		return ""
	}
	return v.node.Value
}

// OneOf returns text that must be one of choices.
func (v Value) OneOf(choices ...string) string {
	text := v.Text()
	if text != "" && !slices.Contains(choices, text) {
		v.Fail("%s cannot be %.60q; %s", v.name, text, suggest(text, choices))
		return ""
	}
	return text
}

// Bool returns true or false.
func (v Value) Bool() bool {
	if !v.Exists() {
		return false
	}
	if v.node.ShortTag() != "!!bool" {
		v.failType("true or false")
		return false
	}
	return strings.EqualFold(v.node.Value, "true")
}

// plainDigits leaves out 0500, which YAML's versions read differently.
var plainDigits = regexp.MustCompile(`^-?(0|[1-9][0-9_]*)$`)

// Int returns a whole number, which must be from least to most.
func (v Value) Int(least, most int64) int64 {
	if !v.Exists() {
		return 0
	}
	if v.node.Style != 0 || !plainDigits.MatchString(v.node.Value) {
		v.failType("a whole number, in plain digits with no quotes")
		return 0
	}
	n, err := strconv.ParseInt(strings.ReplaceAll(v.node.Value, "_", ""), 10, 64)
	if err != nil || n < least || n > most {
		v.Fail("%s must be from %d to %d, and is %.60s", v.name, least, most, v.node.Value)
		return 0
	}
	return n
}

// Duration returns a length of time, which must be at least a millisecond.
func (v Value) Duration() time.Duration {
	if !v.Exists() {
		return 0
	}
	d, err := time.ParseDuration(v.node.Value)
	if err != nil || d < time.Millisecond {
		v.failType("a positive duration in h, m or s, such as 90s, 10m or 168h (a week)")
		return 0
	}
	return d
}

// JSON returns the value as JSON, with its numbers spelled as they were written.
func (v Value) JSON() json.RawMessage {
	if !v.Exists() {
		return nil
	}
	data, _ := json.Marshal(v.plain()) // plain returns only what encodes.
	return data
}

func (v Value) plain() any {
	switch v.node.Kind {
	case yaml.MappingNode:
		object := map[string]any{}
		for _, m := range v.Members() {
			object[m.Name] = m.Value.plain()
		}
		return object
	case yaml.SequenceNode:
		list := []any{}
		for _, item := range v.List(v.name) {
			list = append(list, item.plain())
		}
		return list
	}
	switch v.node.ShortTag() {
	case "!!null":
		return nil
	case "!!bool":
		return v.Bool()
	case "!!int", "!!float":
		digits := strings.ReplaceAll(v.node.Value, "_", "")
		if !json.Valid([]byte(digits)) {
			v.failType("a number as JSON writes it, or text in quotes")
			return nil
		}
		return json.Number(digits)
	}
	return v.node.Value
}
