package jsontype

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/big"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

type (
	tree       struct{ Kids []tree }
	base       struct{ ID string }
	other      struct{ ID int }
	writeOnly  struct{}
	box[T any] struct{ V T }
	stamped    struct {
		time.Time
		Note string
	}
	restamped stamped
)

func (writeOnly) MarshalJSON() ([]byte, error) { return []byte("0"), nil }
func (restamped) MarshalJSON() ([]byte, error) { return []byte("0"), nil }
func (*restamped) UnmarshalJSON([]byte) error  { return nil }

// tagged builds a struct whose tags vet would refuse in source.
func tagged(tags ...reflect.StructTag) reflect.Type {
	var fields []reflect.StructField
	for i, tag := range tags {
		fields = append(fields, reflect.StructField{Name: string(rune('A' + i)), Type: reflect.TypeFor[string](), Tag: tag})
	}
	return reflect.StructOf(fields)
}

func TestLossless(t *testing.T) {
	assert.NoError(t, Lossless(reflect.TypeFor[struct {
		base
		_     struct{}
		T     *time.Time
		N     big.Int
		R     json.RawMessage
		G     Raw[tree]
		A     map[netip.Addr]any
		M     map[int][]*big.Int
		Own   restamped
		Twice [2]base
	}]()))
	for want, typ := range map[string]reflect.Type{
		"struct.L.cents is unexported":        reflect.TypeFor[struct{ L []struct{ cents int } }](),
		`A is tagged json:"-"`:                tagged(`json:"-"`),
		`A shares the JSON name "x" with B`:   tagged(`json:"x"`, `json:"x"`),
		"A and B have JSON names that differ": tagged(`json:"x"`, `json:"X"`),
		`ID shares the JSON name "ID"`: reflect.TypeFor[struct {
			base
			other
		}](),
		"base is an embedded pointer":        reflect.TypeFor[struct{ *base }](),
		"V is a chan":                        reflect.TypeFor[box[chan int]](),
		"V is a func":                        reflect.TypeFor[box[func()]](),
		"V is a complex128":                  reflect.TypeFor[box[complex128]](),
		"V is the interface error":           reflect.TypeFor[box[error]](),
		"V has a marshaler but no":           reflect.TypeFor[box[*writeOnly]](),
		"V has keys of type float64":         reflect.TypeFor[box[map[float64]int]](),
		"V is in a map":                      reflect.TypeFor[box[map[string]big.Int]](),
		"V takes its marshaler from an":      reflect.TypeFor[box[stamped]](),
		"tree.Kids is of the recursive type": reflect.TypeFor[tree](),
	} {
		assert.ErrorContains(t, Lossless(typ), want)
	}
}

type (
	dated[T any] struct {
		time.Time
		V T
	}
	datedByPointer[T any] struct {
		*time.Time
		V T
	}
	redated[T any] dated[T]
	halfOwn        stamped
	port           struct {
		netip.Addr
		Number int
	}
)

func (redated[T]) MarshalJSON() ([]byte, error) { return []byte("0"), nil }
func (*redated[T]) UnmarshalJSON([]byte) error  { return nil }
func (halfOwn) MarshalJSON() ([]byte, error)    { return []byte("0"), nil }

func TestBorrowedMarshalersLoseTheOtherFields(t *testing.T) {
	for _, typ := range []reflect.Type{
		reflect.TypeFor[dated[int]](),
		reflect.TypeFor[[]*dated[*string]](),
		reflect.TypeFor[datedByPointer[int]](),
		reflect.TypeFor[struct{ dated[int] }](),
		reflect.TypeFor[struct{ stamped }](),
		reflect.TypeFor[halfOwn](),
		reflect.TypeFor[port](),
		reflect.TypeFor[map[port]int](),
		reflect.TypeFor[struct {
			big.Int
			Unit string
		}](),
	} {
		assert.ErrorContains(t, Lossless(typ), "from an embedded field", typ.String())
	}
	for _, typ := range []reflect.Type{
		reflect.TypeFor[redated[int]](),
		reflect.TypeFor[struct{ redated[int] }](),
		reflect.TypeFor[struct{ time.Time }](),
		reflect.TypeFor[dated[struct{}]](),
		reflect.TypeFor[box[time.Time]](),
	} {
		assert.NoError(t, Lossless(typ), typ.String())
	}
}

func TestShape(t *testing.T) {
	type Refund struct {
		Order string    `json:"order"`
		Cents int64     `json:"cents"`
		At    time.Time `json:"at"`
		Tags  map[string][]bool
	}
	// Shapes are stored: if this fails, every waiting request would go stale.
	sum := sha256.Sum256([]byte(`Refund {"Tags":map[[boolean]],"at":custom Time,"cents":integer,"order":string}`))
	frozen := fmt.Sprintf("%x", sum[:8])
	assert.Equal(t, frozen, Shape(reflect.TypeFor[Refund]()))
	assert.Equal(t, frozen, Shape(reflect.TypeFor[*Refund]()))

	type Charge Refund
	assert.NotEqual(t, frozen, Shape(reflect.TypeFor[Charge]()))
	assert.NotEqual(t, Shape(tagged(`json:"a"`)), Shape(tagged(`json:"b"`)))
	assert.NotEqual(t, Shape(reflect.TypeFor[struct{ A int }]()), Shape(reflect.TypeFor[struct{ A string }]()))
	assert.Equal(t, Shape(reflect.TypeFor[Raw[int]]()), Shape(reflect.TypeFor[Raw[tree]]()))
	assert.Equal(t, "box[map[Addr][]*box[Refund]]", shapeName(reflect.TypeFor[box[map[netip.Addr][]*box[Refund]]]()))
	assert.Len(t, Shape(reflect.TypeFor[tree]()), 16)
}
