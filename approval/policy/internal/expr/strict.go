package expr

import (
	"slices"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// strictEquality makes ==, != and "in" fail on values of different types. To
// CEL itself "500" == 500 is merely false, so where a schema gives no type a
// caller could get past a rule that denies by putting a number in quotes.
func strictEquality(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := step.(interpreter.InterpretableCall)
	if !ok {
		return step, nil
	}
	compare := strictOperators[call.Function()]
	if compare == nil || slices.ContainsFunc(call.Args(), isNullLiteral) {
		return step, nil
	}
	return interpreter.NewCall(call.ID(), call.Function(), call.OverloadID(), call.Args(), func(args ...ref.Val) ref.Val {
		return compare(args[0], args[1])
	}), nil
}

var strictOperators = map[string]func(a, b ref.Val) ref.Val{
	operators.Equals:    equal,
	operators.NotEquals: notEqual,
	operators.In:        contains,
}

func isNullLiteral(step interpreter.InterpretableV2) bool {
	constant, ok := step.(interpreter.InterpretableConst)
	return ok && constant.Value() == types.NullValue
}

func equal(a, b ref.Val) ref.Val {
	if err := checkComparable(a, b); err != nil {
		return err
	}
	return types.Equal(a, b)
}

func notEqual(a, b ref.Val) ref.Val {
	result := equal(a, b)
	if same, ok := result.(types.Bool); ok {
		return !same
	}
	return result
}

func contains(wanted, collection ref.Val) ref.Val {
	if m, ok := collection.(traits.Mapper); ok && m.Contains(wanted) == types.True {
		return types.True
	}
	iterable, ok := collection.(traits.Iterable)
	if !ok {
		return types.NewErr("'in' needs a list or a map, and was given a %s", collection.Type().TypeName())
	}
	var result ref.Val = types.False
	for items := iterable.Iterator(); items.HasNext() == types.True; {
		found := equal(wanted, items.Next())
		if found == types.True {
			return found
		}
		if types.IsError(found) {
			result = found
		}
	}
	return result
}

// checkComparable returns an error value if a and b, or parts of them that
// correspond, differ in type. All numbers count as one type.
func checkComparable(a, b ref.Val) ref.Val {
	switch {
	case types.IsError(a):
		return a
	case types.IsError(b):
		return b
	case isNumber(a) && isNumber(b):
		return nil
	case a.Type().TypeName() != b.Type().TypeName():
		return types.NewErr("cannot compare %s with %s", a.Type().TypeName(), b.Type().TypeName())
	}
	switch a := a.(type) {
	case traits.Mapper:
		for keys := a.Iterator(); keys.HasNext() == types.True; {
			key := keys.Next()
			if other, found := b.(traits.Mapper).Find(key); found {
				if err := checkComparable(a.Get(key), other); err != nil {
					return err
				}
			}
		}
	case traits.Lister:
		others := b.(traits.Lister).Iterator()
		for items := a.Iterator(); items.HasNext() == types.True && others.HasNext() == types.True; {
			if err := checkComparable(items.Next(), others.Next()); err != nil {
				return err
			}
		}
	}
	return nil
}

func isNumber(v ref.Val) bool {
	switch v.(type) {
	case types.Int, types.Uint, types.Double:
		return true
	}
	return false
}
