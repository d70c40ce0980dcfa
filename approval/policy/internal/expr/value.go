package expr

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/planapply/planapply/internal/exactjson"
)

// maxExactDouble is the bound up to which a double holds every integer.
const maxExactDouble = 1 << 53

// fromJSON returns JSON text as a CEL value of the given shape.
func fromJSON(data []byte, s *shape, name string) ref.Val {
	n, err := exactjson.Parse(data)
	if err != nil {
		return types.NewErr("%s: %v", name, err)
	}
	return convert(&n, s, name)
}

// convert returns n as a CEL value of the given shape. A field that does not
// fit its shape becomes an error value, which fails the expressions that use it.
func convert(n *exactjson.Node, s *shape, name string) ref.Val {
	kind := s.cel.Kind()
	if kind == types.DynKind {
		kind = kindAsWritten(n)
	}
	isNull := n.Kind == exactjson.Null
	switch {
	case kind == types.NullTypeKind:
		return types.NullValue
	case kind == types.BoolKind && n.Kind == exactjson.Bool:
		return types.Bool(n.Text == "true")
	case kind == types.StringKind && n.Kind == exactjson.String:
		return types.String(n.Text)
	case kind == types.IntKind && n.Kind == exactjson.Number:
		return convertInt(n.Text, name)
	case kind == types.DoubleKind && n.Kind == exactjson.Number:
		return convertDouble(n.Text, name)
	case kind == types.ListKind && (n.Kind == exactjson.Array || isNull):
		return convertList(n, s, name)
	case kind == types.MapKind && (n.Kind == exactjson.Object || isNull),
		kind == types.StructKind && n.Kind == exactjson.Object:
		return convertObject(n, s)
	}
	return types.NewErr("%s is a JSON %s, and its schema says %s", name, n.Kind, s.cel)
}

func kindAsWritten(n *exactjson.Node) types.Kind {
	switch n.Kind {
	case exactjson.Bool:
		return types.BoolKind
	case exactjson.String:
		return types.StringKind
	case exactjson.Array:
		return types.ListKind
	case exactjson.Object:
		return types.MapKind
	case exactjson.Number:
		if strings.ContainsAny(n.Text, ".eE") {
			return types.DoubleKind
		}
		return types.IntKind
	}
	return types.NullTypeKind
}

func convertInt(literal, name string) ref.Val {
	n, err := strconv.ParseInt(literal, 10, 64)
	if err != nil {
		// JSON Schema counts 7.0 and 7e2 as integers.
		n, err = strconv.ParseInt(exactjson.ParseDecimal(literal).String(), 10, 64)
	}
	if err != nil {
		return types.NewErr("%s is not a whole number that fits in 64 bits", name)
	}
	return types.Int(n)
}

func convertDouble(literal, name string) ref.Val {
	f, err := strconv.ParseFloat(literal, 64)
	if err != nil || math.Abs(f) >= maxExactDouble {
		return types.NewErr("%s is too large to be compared exactly", name)
	}
	return types.Double(f)
}

func convertList(n *exactjson.Node, s *shape, name string) ref.Val {
	element := s.element
	if element == nil {
		element = anything
	}
	items := make([]ref.Val, len(n.Kids))
	for i := range n.Kids {
		items[i] = convert(&n.Kids[i], element, name)
		if types.IsError(items[i]) {
			return items[i]
		}
	}
	return types.NewRefValList(types.DefaultTypeAdapter, items)
}

// convertObject leaves out members that are null, so that has() guards
// against both ways of not giving a value.
func convertObject(n *exactjson.Node, s *shape) ref.Val {
	members := make(map[ref.Val]ref.Val, len(n.Kids))
	for i := range n.Kids {
		member := &n.Kids[i]
		f, declared := s.fields[member.Key]
		if !declared {
			f = field{shape: anything, optional: true}
			if s.element != nil {
				f.shape = s.element
			}
			// A Go handler would read "Cents" as cents, where a rule saw no cents.
			if name, ok := s.byFoldedName[exactjson.Fold(member.Key)]; ok {
				return types.NewErr("a key differs from the field %s only in letter case", name)
			}
		}
		if member.Kind == exactjson.Null && (f.optional || !f.isCollection()) {
			continue
		}
		members[types.String(member.Key)] = convert(member, f.shape, member.Key)
	}
	return types.NewRefValMap(types.DefaultTypeAdapter, members)
}

// toPlain returns a CEL value as what encoding/json writes without rounding.
func toPlain(value ref.Val) (any, error) {
	switch v := value.(type) {
	case *types.Err:
		return nil, v
	case types.Null:
		return nil, nil
	case types.Bool, types.Int, types.Uint, types.Double, types.String:
		return v.Value(), nil
	case traits.Mapper:
		return mapToPlain(v)
	case traits.Lister:
		list := []any{}
		for items := v.Iterator(); items.HasNext() == types.True; {
			item, err := toPlain(items.Next())
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		return list, nil
	}
	return nil, fmt.Errorf("JSON has no %s", value.Type().TypeName())
}

func mapToPlain(m traits.Mapper) (any, error) {
	object := map[string]any{}
	for keys := m.Iterator(); keys.HasNext() == types.True; {
		key, ok := keys.Next().(types.String)
		if !ok {
			return nil, errors.New("the keys of a JSON object must be strings")
		}
		member, err := toPlain(m.Get(key))
		if err != nil {
			return nil, err
		}
		object[string(key)] = member
	}
	return object, nil
}
