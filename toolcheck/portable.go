package toolcheck

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
)

// Limits on a tool's name with the client's prefix: that of the model APIs,
// and the tightest among clients.
const (
	maxName     = 64
	cautionName = 60
)

var propertyName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)

func lintName(t tool, server string, duplicate bool, report reporter) {
	const rule = "invalid-name"
	if duplicate {
		report(rule, Error, "another tool has the same name", "give each tool a name of its own")
	}
	if t.Name == "" {
		report(rule, Error, "it has no name", "name it with letters, digits, _ and -")
	} else if plain := clientName(t.Name); plain != t.Name {
		report(rule, Error, "its name has characters other than letters, digits, _ and -, so some clients hide it",
			"rename it, for example to "+quote(plain))
	}
	if n := len(ruleName(server, t.Name)); n > cautionName {
		severity := Warning
		if n > maxName {
			severity = Error
		}
		report(rule, severity, fmt.Sprintf("its name takes at least %d characters with a client's prefix, and clients stop at %d to %d", n, cautionName, maxName),
			fmt.Sprintf("shorten it by %d or more", n-cautionName))
	}
}

// maxDescription is where Claude Code cuts a tool's description. Its docs say
// 2 KB; it counts as JavaScript does, in UTF-16 code units.
const maxDescription = 2048

func lintDescription(t tool, report reporter) {
	length := len(utf16.Encode([]rune(t.Description)))
	if length > maxDescription {
		report("long-description", Warning,
			fmt.Sprintf("its description has %d characters, and Claude Code shows the model only the first %d (2 KB)", length, maxDescription),
			fmt.Sprintf("shorten it by %d or more, and put warnings first", length-maxDescription))
	}
}

// schemaFaults can occur anywhere in an input schema. Only some clients refuse them.
var schemaFaults = []struct {
	found     func(schema) bool
	what, fix string
}{
	{
		func(s schema) bool { return asList(s["type"]) != nil },
		"a list of types", "give one type, and leave an optional parameter out of required",
	},
	{
		func(s schema) bool { return s["$ref"] != nil },
		"$ref", "write the definition in place",
	},
	{
		func(s schema) bool { return s.hasType("string") && s["format"] != nil && s["format"] != "date-time" },
		"a format other than date-time", "state the format in the description, and check it on the server",
	},
	{
		func(s schema) bool { return s.hasType("array") && s["items"] == nil },
		"an array without items", "say what the array holds",
	},
}

func lintSchemas(t tool, report reporter) {
	const rule = "unportable-schema"
	root := func(which string, s schema) {
		if s["type"] != "object" {
			report(rule, Error, "its "+which+" schema is not of type object, so some clients refuse the whole list of tools",
				`give the schema "type": "object" at its root`)
		}
		properties := asSchema(s["properties"])
		if bare := slices.DeleteFunc(properties.keys(), func(k string) bool { return asSchema(properties[k]) != nil }); len(bare) > 0 {
			report(rule, Error, "its "+which+" schema has no schema object"+at(bare)+", so some clients refuse the whole list of tools",
				"give each property a type; in Go, a field of type any becomes the schema true")
		}
	}
	root("input", t.input)
	if t.OutputSchema != nil {
		root("output", decodeSchema(t.OutputSchema))
	}
	for _, keyword := range combinators {
		if t.input[keyword] != nil {
			report(rule, Error, "its input schema has "+keyword+" at its root, which model APIs refuse",
				"use one flat object, or a tool for each alternative")
		}
	}
	if odd := slices.DeleteFunc(asSchema(t.input["properties"]).keys(), propertyName.MatchString); len(odd) > 0 {
		report(rule, Error, "its input schema has a parameter name that model APIs refuse"+at(odd),
			"use up to 64 letters, digits, _, . and -")
	}
	for _, fault := range schemaFaults {
		var paths []string
		t.input.walk("", func(path string, s schema) {
			if fault.found(s) {
				paths = append(paths, path)
			}
		})
		if len(paths) > 0 {
			report(rule, Warning, "its input schema has "+fault.what+at(slices.Compact(paths))+", which some clients refuse", fault.fix)
		}
	}
}

// at names the first few places of a fault.
func at(paths []string) string {
	const shown = 3
	var places []string
	for _, path := range paths[:min(len(paths), shown)] {
		if path == "" {
			places = append(places, "its root")
		} else {
			places = append(places, quote(path))
		}
	}
	text := " at " + strings.Join(places, ", ")
	if more := len(paths) - shown; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
