package expr

import (
	"net/url"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"

	"github.com/planapply/planapply/internal/exactjson"
)

// A shape is what a JSON Schema says of a value's type.
type shape struct {
	cel *types.Type
	// element is the shape of a list's items or a map's values.
	element *shape
	// fields are those of an object that declares its properties.
	fields map[string]field
	// byFoldedName finds a field whatever the letter case of its name.
	byFoldedName map[string]string
	// choices are the only strings allowed, if the schema lists them.
	choices []string
}

type field struct {
	*shape
	// optional means that a valid value may lack the field.
	optional bool
}

// anything is the shape of a value about which the schema says nothing usable.
var anything = &shape{cel: types.DynType}

// isCollection reports whether null can stand for an empty value of the shape,
// as it does when Go encodes a nil slice or map.
func (s *shape) isCollection() bool { return s.element != nil }

func (s *shape) addField(name string, f field) {
	if _, declared := s.fields[name]; !declared {
		s.fields[name] = f
		s.byFoldedName[exactjson.Fold(name)] = name
	}
}

// maxSchemaDepth ends a schema that refers to itself through lists or references alone.
const maxSchemaDepth = 32

// A shapeReader turns one JSON Schema into shapes.
type shapeReader struct {
	root *exactjson.Node
	// objects receives each object's shape, by the name of its CEL type.
	objects map[string]*shape
	seen    map[*exactjson.Node]*shape
}

// readShape returns the shape of the variable with the given name and schema.
func readShape(name string, schema []byte, objects map[string]*shape) *shape {
	root, err := exactjson.Parse(schema)
	if err != nil {
		return anything
	}
	r := shapeReader{root: &root, objects: objects, seen: map[*exactjson.Node]*shape{}}
	return r.read(&root, name, 0)
}

// read returns the shape of the schema n, which describes the value at path.
func (r *shapeReader) read(n *exactjson.Node, path string, depth int) *shape {
	n, _ = r.resolve(n)
	if n == nil || depth > maxSchemaDepth {
		return anything
	}
	if s, ok := r.seen[n]; ok {
		return s
	}
	switch typeName(n) {
	case "boolean":
		return &shape{cel: types.BoolType}
	case "integer":
		return &shape{cel: types.IntType}
	case "number":
		return &shape{cel: types.DoubleType}
	case "string":
		return &shape{cel: types.StringType, choices: texts(n.Get("enum"))}
	case "array":
		element := anything
		if n.Get("prefixItems") == nil {
			element = r.read(n.Get("items"), path+"[]", depth+1)
		}
		return &shape{cel: types.NewListType(element.cel), element: element}
	case "object":
		return r.readObject(n, path, depth)
	}
	return anything
}

func (r *shapeReader) readObject(n *exactjson.Node, path string, depth int) *shape {
	properties := children(n.Get("properties"))
	additional := n.Get("additionalProperties")
	closed := additional != nil && additional.Kind == exactjson.Bool && additional.Text == "false"
	hasPatterns := n.Get("patternProperties") != nil
	if len(properties) == 0 && (!closed || hasPatterns) {
		element := anything
		if !hasPatterns {
			element = r.read(additional, path+"[]", depth+1)
		}
		return &shape{cel: types.NewMapType(types.StringType, element.cel), element: element}
	}

	s := newObject(path, r.objects)
	r.seen[n] = s
	required := texts(n.Get("required"))
	for i := range properties {
		property := &properties[i]
		own := r.read(property, path+"."+property.Key, depth+1)
		_, nullable := r.resolve(property)
		defaultValue := property.Get("default")
		present := slices.Contains(required, property.Key) || defaultValue != nil && defaultValue.Kind != exactjson.Null
		s.addField(property.Key, field{shape: own, optional: !present || nullable && !own.isCollection()})
	}
	for _, branch := range branches(n) {
		resolved, _ := r.resolve(branch)
		for _, property := range children(resolved.Get("properties")) {
			s.addField(property.Key, field{shape: anything, optional: true})
		}
	}
	return s
}

// newObject returns an object with no fields yet, and lists it in objects.
func newObject(path string, objects map[string]*shape) *shape {
	// CEL would take a type that is named like a variable for the type itself.
	name := "object(" + path + ")"
	for objects[name] != nil {
		name += "'"
	}
	s := &shape{cel: types.NewObjectType(name), fields: map[string]field{}, byFoldedName: map[string]string{}}
	objects[name] = s
	return s
}

// resolve follows references, and unions of one schema with null, to the
// schema that gives a type. It also reports whether null is allowed.
func (r *shapeReader) resolve(n *exactjson.Node) (resolved *exactjson.Node, nullable bool) {
	for range maxSchemaDepth {
		nullable = nullable || slices.Contains(texts(n.Get("type")), "null")
		if n == nil || typeName(n) != "" {
			return n, nullable
		}
		if ref := n.Get("$ref"); ref != nil {
			n = r.lookUp(ref.Text)
			continue
		}
		all := branches(n)
		others := slices.DeleteFunc(slices.Clone(all), func(branch *exactjson.Node) bool {
			return slices.Equal(texts(branch.Get("type")), []string{"null"})
		})
		nullable = nullable || len(others) < len(all)
		if len(others) != 1 {
			break
		}
		n = others[0]
	}
	return nil, nullable
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// lookUp returns the schema that a local reference names, or nil.
func (r *shapeReader) lookUp(ref string) *exactjson.Node {
	pointer, err := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return nil
	}
	n := r.root
	for _, step := range steps[1:] {
		n = n.Get(pointerEscapes.Replace(step))
	}
	return n
}

// typeName returns the one type other than null that a schema allows, or "".
func typeName(n *exactjson.Node) string {
	names := slices.DeleteFunc(texts(n.Get("type")), func(name string) bool { return name == "null" })
	switch {
	case len(names) == 1:
		return names[0]
	case len(names) == 0 && n.Get("properties") != nil:
		return "object"
	}
	return ""
}

func branches(n *exactjson.Node) []*exactjson.Node {
	var all []*exactjson.Node
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		kids := children(n.Get(keyword))
		for i := range kids {
			all = append(all, &kids[i])
		}
	}
	return all
}

func children(n *exactjson.Node) []exactjson.Node {
	if n == nil {
		return nil
	}
	return n.Kids
}

// texts returns a string, or the strings of a list.
func texts(n *exactjson.Node) []string {
	if n != nil && n.Kind == exactjson.String {
		return []string{n.Text}
	}
	var all []string
	for _, kid := range children(n) {
		if kid.Kind == exactjson.String {
			all = append(all, kid.Text)
		}
	}
	return all
}
