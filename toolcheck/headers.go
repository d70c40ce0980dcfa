package toolcheck

import (
	"regexp"
	"strings"
)

// headerKeyword asks a client to copy a parameter into an HTTP header. From
// protocol 2026-07-28 on, a client must drop a tool that misuses it.
const headerKeyword = "x-mcp-header"

// headerName matches a token of RFC 9110.
var headerName = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")

func lintHeaders(t tool, report reporter) {
	fault := func(what, fix string) {
		report("invalid-header", Error, "its input schema has an "+headerKeyword+" "+what+", so newer clients drop the tool", fix)
	}
	taken := map[string]bool{}
	wellPlaced := 0
	t.input.walkProperties("", func(path string, s schema) {
		value, ok := s[headerKeyword]
		if !ok {
			return
		}
		wellPlaced++
		name, _ := value.(string)
		place := at([]string{path})
		switch {
		case !headerName.MatchString(name):
			fault("that is no header's name"+place, "use letters, digits and -")
		case taken[strings.ToLower(name)]:
			fault("that repeats another"+place, "give each parameter a header of its own; letter case does not count")
		case s["type"] != "string" && s["type"] != "integer" && s["type"] != "boolean":
			fault("on a type that a header cannot carry"+place, "make the parameter a string, an integer or a boolean")
		}
		taken[strings.ToLower(name)] = true
	})

	total := 0
	t.input.walk("", func(_ string, s schema) {
		if _, ok := s[headerKeyword]; ok {
			total++
		}
	})
	if total > wellPlaced {
		fault("in a place that allows none", "put it on a property, and not at the root or inside an array, an alternative or a definition")
	}
}

// walkProperties visits each schema that is reached from s through "properties" alone.
func (s schema) walkProperties(path string, visit func(path string, s schema)) {
	properties := asSchema(s["properties"])
	for _, name := range properties.keys() {
		childPath := strings.TrimPrefix(path+"."+name, ".")
		child := asSchema(properties[name])
		visit(childPath, child)
		child.walkProperties(childPath, visit)
	}
}
