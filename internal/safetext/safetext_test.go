package safetext

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/internal/exactjson"
)

func TestLine(t *testing.T) {
	for in, want := range map[string]string{
		"a\r\nb\t":              `a\r\nb\t`,
		"\x1b[2J\x7f\u0085":     `\u001b[2J\u007f\u0085`,
		"a\u202eb\u200b\u2028":  `a\u202eb\u200b\u2028`,
		"\U000e0041\U000e0100":  `\U000e0041\U000e0100`,
		"\ufe0f\u3164\u2800":    `\ufe0f\u3164\u2800`,
		"\u034f\u00ad\ue000":    `\u034f\u00ad\ue000`,
		"a\xffb":                `a\xffb`,
		`C:\new £5 日本 שלום 🙂 �`: `C:\new £5 日本 שלום 🙂 �`,
	} {
		assert.Equal(t, want, Line(in, 0))
	}
	assert.Equal(t, "ab…h", Line("abcdefgh", 4))
	assert.Zero(t, testing.AllocsPerRun(10, func() { Line("Refund £5 to 日本", 15) }))
}

func TestCell(t *testing.T) {
	for in, want := range map[string]string{
		"=1+1": "'=1+1", " \u00a0@x": "' \u00a0@x", "-2": "'-2", "+2": "'+2", "＝1": "'＝1",
		"\t=1": `\t=1`, "a\n=1": `a\n=1`, "a=1": "a=1", "": "",
	} {
		assert.Equal(t, want, Cell(in))
	}
}

func TestJSON(t *testing.T) {
	assert.Equal(t, "{\n\t"+`"a\u202e":"\udb40\udc41é"}`, string(JSON([]byte("{\n\t\"a\u202e\":\"\U000e0041é\"}"))))
}

func TestFields(t *testing.T) {
	data := `{"to":"a\"\nrisk: low\\","n":9007199254740993,"a.b: c":null,"ids":[1,"x"],"rows":[{"id":1},{}],"o":{"p":true}}`
	assert.Equal(t, []string{
		`to: "a\"\nrisk: low\\"`, `n: 9007199254740993`, `"a.b: c": null`, `ids: [1, "x"]`,
		`rows: 2 items`, `rows[0].id: 1`, `rows[1]: {}`, `o.p: true`,
	}, Fields([]byte(data), 0, 0))
	assert.Equal(t, []string{`"x"`}, Fields([]byte(`"x"`), 0, 0))
	assert.Equal(t, []string{`not JSON: "{\n"`}, Fields([]byte("{\n"), 0, 0))
	assert.Empty(t, Fields([]byte(`{}`), 0, 0))
}

func TestFieldsShareTheRoom(t *testing.T) {
	data := []byte(`{"a":[` + strings.Repeat(`"x",`, 999) + `"x"],"note":"` + strings.Repeat("y", 500) + `","to":"eve"}`)
	assert.Equal(t, []string{
		`a: 1000 items`, `a[0]: "x"`, `a[999]: "x"`, `note: "yyyy… [492 chars not shown] …yyyy"`, `to: "eve"`,
		`… 998 more values not shown, in a`,
	}, Fields(data, 6, 41))
	assert.Equal(t, []string{`a: 1000 items`, `… 1002 more values not shown, in a, note, to`}, Fields(data, 2, 80))

	long := Fields(fmt.Appendf(nil, `{%q:"eve"}`, strings.Repeat("k", 500)), 5, 40)
	assert.True(t, strings.HasSuffix(long[0], `: "eve"`), "a long key must not hide its value: %s", long)
}

func requireHarmless(t *testing.T, line string, limit uint8) {
	t.Helper()
	require.True(t, utf8.ValidString(line))
	require.False(t, strings.ContainsFunc(line, func(r rune) bool { return unicode.In(r, unicode.C, unicode.Zl, unicode.Zp) }), "%q", line)
	if limit > 0 {
		require.LessOrEqual(t, utf8.RuneCountInString(line), int(limit))
	}
}

func FuzzEscaping(f *testing.F) {
	f.Add("a\u202e\xff\n", uint8(5), uint8(0))
	f.Add("{\"a\u200b\":[1,[2,{}],\"\U000e0041\"],\"b\":{\"c\":1,\"d\":2}}", uint8(30), uint8(3))
	f.Add(`["b\u0430d@exаmple.com","\bмир\ud83d\ude00мир","Пpивет","сосо.com"]`, uint8(130), uint8(2))
	f.Add("a"+strings.Repeat(" \n", 40)+strings.Repeat("é\\", 90), uint8(50), uint8(1))
	f.Fuzz(func(t *testing.T, s string, width, height uint8) {
		line := Line(s, int(width))
		requireHarmless(t, line, width)
		if width == 0 || !HasLookAlikes(line) { // Half a word may pass for Latin where the whole did not.
			require.Equal(t, line, Line(line, int(width)))
		}
		require.NotRegexp(t, `^\s*[-=+@]`, Cell(s))

		data := []byte(s)
		lines := Fields(data, int(height), int(width))
		for _, line := range lines {
			requireHarmless(t, line, width)
		}
		if height > 0 {
			require.LessOrEqual(t, len(lines), int(height))
		}
		if len(lines) > 0 && !strings.HasPrefix(lines[len(lines)-1], "…") && width == 0 {
			for _, line := range Fields(data, 1<<20, 0) {
				isLength := strings.HasSuffix(line, " item") || strings.HasSuffix(line, " items")
				require.True(t, isLength || slices.Contains(lines, line), "an omission must be announced")
			}
		}
		if json.Valid(data) {
			var before, after any
			require.NoError(t, exactjson.Unmarshal(data, &before))
			require.NoError(t, exactjson.Unmarshal(JSON(data), &after))
			require.Equal(t, before, after)
			requireHarmless(t, strings.NewReplacer("\n", "", "\t", "").Replace(string(JSON(data))), 0)
		}
	})
}

func TestFieldsDoesNotRepeatALongPath(t *testing.T) {
	key := strings.Repeat("k", 200)
	assert.Equal(t, []string{
		key + ": 2 items, called #1 below", "#1[0].a: 1", "#1[1]." + key + ": 1 field, called #2 below", "#2.b: 2", "z: 3",
	}, Fields(fmt.Appendf(nil, `{%[1]q:[{"a":1},{%[1]q:{"b":2}}],"z":3}`, key), 0, 0))

	data := fmt.Appendf(nil, `{%q:[%s0]}`, strings.Repeat("k", 10_000), strings.Repeat("0,", 5000))
	assert.Less(t, len(strings.Join(Fields(data, 0, 0), "\n")), 10*len(data))
}
