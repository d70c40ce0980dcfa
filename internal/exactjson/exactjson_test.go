package exactjson

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/planapply/planapply/internal/jsontype"
)

func TestMarshal(t *testing.T) {
	data, err := Marshal(struct {
		S string
		N big.Int
	}{"<&>", *big.NewInt(7)})
	require.NoError(t, err)
	assert.Equal(t, `{"S":"<&>","N":7}`, string(data))
	_, err = Marshal(func() {})
	assert.Error(t, err)
}

func TestUnmarshalRoundsNothing(t *testing.T) {
	for literal, want := range map[string]any{
		"1": 1.0, "0.10": 0.1, "1e2": 100.0, "9007199254740992": 9007199254740992.0,
		"9007199254740993": json.Number("9007199254740993"), "1e999": json.Number("1e999"), "1e-999": json.Number("1e-999"),
		"0.1000000000000000001": json.Number("0.1000000000000000001"),
	} {
		type inner struct{ V any }
		var got struct {
			inner
			M map[string]inner
			L *[]any
			N json.Number
		}
		require.NoError(t, Unmarshal(fmt.Appendf(nil, `{"V":%s,"M":{"k":{"V":%[1]s}},"L":[{"k":[%[1]s]}],"N":1e1}`, literal), &got))
		assert.Equal(t, want, got.V)
		assert.Equal(t, want, got.M["k"].V)
		assert.Equal(t, []any{map[string]any{"k": []any{want}}}, *got.L)
		assert.Equal(t, json.Number("1e1"), got.N)
	}
	assert.Error(t, Unmarshal([]byte(`1e5 2`), new(any)))
}

func TestRawKeepsACopy(t *testing.T) {
	data := []byte(`{"n":9007199254740993}`)
	var r jsontype.Raw[int]
	require.NoError(t, json.Unmarshal(data, &r)) // Its decoders reuse their buffers.
	clear(data)
	out, err := Marshal([]jsontype.Raw[int]{r, {}})
	require.NoError(t, err)
	assert.Equal(t, `[{"n":9007199254740993},null]`, string(out))
}

func TestRawSharesOnlyCompactJSON(t *testing.T) {
	data := []byte(`{"a":"b \" c"}`)
	var r jsontype.Raw[int]
	require.NoError(t, Unmarshal(data, &r))
	out, err := Marshal(r)
	require.NoError(t, err)
	assert.Same(t, &data[0], &out[0])

	out, err = Marshal(jsontype.Raw[int]{JSON: []byte(`{"a": 1}`)})
	require.NoError(t, err)
	assert.Equal(t, `{"a":1}`, string(out))
	_, err = Marshal(jsontype.Raw[int]{JSON: []byte(`{"a"`)})
	require.Error(t, err)
	require.Error(t, Unmarshal([]byte(`{"a"`), &r))
}

func TestCanonical(t *testing.T) {
	got, err := Canonical([]byte(` {"b": [1.50, 9007199254740993], "\u0061": "\/\u003c\ud83d\ude42\u000a\\ud800"} `), 2)
	require.NoError(t, err)
	assert.Equal(t, `{"a":"/<🙂\n\\ud800","b":[1.50,9007199254740993]}`, string(got))

	many := `"a":0,"b":0,"c":0,"d":0,"e":0,"f":0,"g":0,"h":0,"i":0,"j":0,"l":0,"m":0,"n":0,"o":0,"p":0,"q":0,`
	for in, want := range map[string]string{
		`{"o":[{"a":"hunter2","\u0061":2}]}`: "duplicate key o[0].a",
		`{"amount":1,"Amount":999}`:          "the keys Amount and amount differ only by case",
		`{"k":1,"\u212a":2}`:                 `the keys k and "\u212a" differ only by case`,
		`{` + many + `"k":1,"\u212a":2}`:     `the keys k and "\u212a" differ only by case`,
		"{\"a\":[0,\"hunter2\xff\"]}":        "a[1] has invalid UTF-8",
		`{"a":"\ud800x"}`:                    "a has a lone surrogate",
		`"\udc00\ud800"`:                     "the whole value has a lone surrogate",
		`{} {}`:                              "invalid JSON: trailing data at byte 4",
		`{"a":hunter2}`:                      "invalid JSON at byte 6",
		``:                                   "invalid JSON: it ends too soon",
		`[[[[]]]]`:                           "the value is nested deeper than the limit of 3 levels",
	} {
		assert.EqualError(t, CheckForStruct([]byte(in), 3), want)
		if _, err := Canonical([]byte(in), 3); strings.HasSuffix(want, "only by case") {
			assert.NoError(t, err, "in a map they are two keys")
		} else {
			assert.EqualError(t, err, want)
		}
	}
}

func TestParseSampleLooksPastFiller(t *testing.T) {
	n, err := ParseSample([]byte(`{"a":[0, 0, 0,"]",[],{"b":[3,4]},7,9,9,9 ],"b":[1,2,3,4]}`), 2)
	require.NoError(t, err)
	assert.Equal(t, `{"a":[0,0,"]",7,9,9],"b":[1,2,3,4]}`, string(n.Append(nil)))
	assert.Equal(t, &Sample{Length: 10, Indexes: []int{0, 1, 3, 6, 8, 9}, SkippedValues: 5}, n.Get("a").Sample)
	assert.Nil(t, n.Get("b").Sample)
}

func TestDepth(t *testing.T) {
	for in, want := range map[string]int{`1`: 0, `[]`: 1, `{"a":"\"[[[","b":[{}],"c":[]}`: 3} {
		assert.Equal(t, want, Depth([]byte(in)), in)
	}
}

func TestDiff(t *testing.T) {
	for _, c := range []struct{ a, b, want string }{
		{`{"a":1.0,"b":"\u0078"}`, `{"b":"x","a":1}`, ""},
		{`{"a":[1,{"b":2}],"c":1}`, `{"a":[1,{"b":3}],"d\n":1}`, `a[1].b|c|"d\n"`},
		{`{"a":[1]}`, `{"a":[1,2]}`, "a"},
		{`{"a":null}`, `{}`, "a"},
		{`9007199254740993`, `9007199254740992`, "the whole value"},
		{`1e99999999999999999998`, `1e99999999999999999999`, "the whole value"},
		{`"1"`, `1`, "the whole value"},
		{`"\ud800"`, `"\ud801"`, "the whole value"},
		{`{`, `{}`, "the whole value"},
		{`[0,0,0,0,0,0,0]`, `[1,1,1,1,1,1,1]`, "[0]|[1]|[2]|[3]|[4]|and more"},
	} {
		assert.Equal(t, c.want, strings.Join(Diff([]byte(c.a), []byte(c.b)), "|"), c.a)
	}
}

func TestDecimalAgreesWithBig(t *testing.T) {
	literal := rapid.StringMatching(`-?(0|[1-9][0-2]{0,3})(\.[0-2]{1,3})?([eE][-+]?[0-4])?`)
	for seed := range 500 {
		a, b := literal.Example(seed), literal.Example(seed/2)
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		back, _ := new(big.Rat).SetString(ParseDecimal(a).String())
		require.Equal(t, x.Cmp(y), ParseDecimal(a).Cmp(ParseDecimal(b)), "%s %s", a, b)
		require.Equal(t, x.IsInt(), ParseDecimal(a).IsInt(), a)
		require.Zero(t, x.Cmp(back), a)
	}
}

func FuzzCanonical(f *testing.F) {
	for _, seed := range []string{`{"b":[1e2,null],"a":"\ud83d\ude42\u2028"}`, `{"ſ":1,"S":2}`, `"\ud800"`, "\"\u2028\ufffd\x7f\"", ` [ ] `, `{"z":[[1,1],[],["],\"",{"y":[true],"x":{}}]],"a":[false]}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if a, b, ok := strings.Cut(string(data), ":"); ok {
			require.Equal(t, strings.EqualFold(a, b), Fold(a) == Fold(b))
		}
		out, err := Canonical(data, 64)
		if err != nil {
			return
		}
		dec := json.NewDecoder(strings.NewReader(string(data)))
		dec.UseNumber()
		var v any
		require.NoError(t, dec.Decode(&v))
		want, err := Marshal(v)
		require.NoError(t, err)
		require.Equal(t, string(want), string(out))

		tree, err := Tree(data)
		require.NoError(t, err)
		require.Equal(t, v, tree)

		var exact any
		require.NoError(t, Unmarshal(data, &exact))
		back, err := Marshal(exact)
		require.NoError(t, err)
		require.Empty(t, Diff(data, back))
	})
}

func BenchmarkHotPath(b *testing.B) {
	for _, rows := range []int{1, 1000, 10000} {
		data := []byte(`{"rows":[` + strings.Repeat(`{"order_id":"A-1001","cents":2500,"reason":"damaged"},`, rows) + `null]}`)
		b.Run(fmt.Sprint("Canonical/", rows), func(b *testing.B) {
			for b.Loop() {
				_, _ = Canonical(data, 64)
			}
		})
	}
}
