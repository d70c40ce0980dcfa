package safetext

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const danger = "rm -r ./data"

func TestTheGapIsCountedExactly(t *testing.T) {
	parts := regexp.MustCompile(`^(.+)… \[(\d+) chars not shown\] …(.+)$`)
	for _, filler := range []string{"x", "echo ok; ", "語", "a\n", "é\u200b", "\U000e0041b"} {
		text := "cd /srv; " + strings.Repeat(filler, 780) + danger
		for limit := 60; limit < 90; limit++ {
			for _, line := range []string{Line(text, limit), Line(Line(text, 500), limit)} {
				require.LessOrEqual(t, utf8.RuneCountInString(line), limit)
				match := parts.FindStringSubmatch(line)
				require.NotNil(t, match, line)
				start, err := strconv.Unquote(`"` + match[1] + `"`)
				require.NoError(t, err, "an escape was split: %s", line)
				end, err := strconv.Unquote(`"` + match[3] + `"`)
				require.NoError(t, err)
				require.True(t, strings.HasPrefix(text, start) && strings.HasSuffix(text, end), line)
				require.Contains(t, end, danger)
				require.Equal(t, strconv.Itoa(utf8.RuneCountInString(text)-utf8.RuneCountInString(start+end)), match[2], line)
			}
		}
	}
}

func TestPaddingHidesNothing(t *testing.T) {
	for blank, note := range map[string]string{
		" ":            "[400 spaces]",
		"\n":           "[400 line breaks]",
		" \n":          "[800 blanks and line breaks]",
		"\u00a0\u3000": "[800 blank or invisible characters]",
		"\t\u2800":     "[800 blank or invisible characters]",
	} {
		padding := strings.Repeat(blank, 400)
		text := "ls;" + padding + danger + padding + "# done"
		want := "ls; " + note + " " + danger + " " + note + " # done"
		assert.Equal(t, want, Line(text, 120))
		assert.Equal(t, want, Line(text, 100_000), "even where it would fit")
		paragraph, shortened := Paragraph(text, 20, 1000)
		assert.Equal(t, want, paragraph)
		assert.True(t, shortened)
	}
	wide := "a" + strings.Repeat(" ", 100) + "b"
	assert.Equal(t, wide, Line(wide, 0), "tables are laid out with spaces")
}

func TestParagraph(t *testing.T) {
	text, shortened := Paragraph("Привет\nмир\n\u202e\nend", 2, 100)
	assert.Equal(t, "Привет\nмир\n"+`\u202e\nend`, text)
	assert.False(t, shortened)

	text, shortened = Paragraph(strings.Repeat("ls\n", 1000)+danger, 2, 60)
	assert.True(t, strings.HasPrefix(text, "ls\nls\nls\\n") && strings.HasSuffix(text, danger), text)
	assert.True(t, shortened)
}

func TestNoShapeOfValueHidesItsEnd(t *testing.T) {
	numbered := func(format string) string {
		var items strings.Builder
		for i := range 500 {
			fmt.Fprintf(&items, format, i)
		}
		return items.String()
	}
	quoted := `"` + danger + `"`
	for name, c := range map[string]struct {
		data     string
		complete bool
	}{
		"long value":      {data: `{"cmd":"` + strings.Repeat("x", 780) + danger + `"}`},
		"long key":        {data: `{"` + strings.Repeat("k", 780) + danger + `":1}`},
		"long key, value": {data: `{"` + strings.Repeat("k", 780) + `":"` + strings.Repeat("x", 780) + danger + `"}`},
		"long list":       {data: `{"steps":[` + numbered(`"echo %d",`) + quoted + `]}`},
		"list of records": {data: `{"steps":[` + numbered(`{"id":%d,"run":"ls"},`) + `{"id":0,"run":` + quoted + `}]}`},
		"many fields":     {data: `{` + numbered(`"a%d":%[1]d,`) + `"z":` + quoted + `}`},
		"amid filler":     {data: `[` + strings.Repeat(`{"run":"ls"},`, 300) + `{"run":` + quoted + `}` + strings.Repeat(`,{"run":"ls"}`, 300) + `]`},
		"amid fields":     {data: `{` + numbered(`"a%d":null,`) + `"m":` + quoted + numbered(`,"z%d":null`) + `}`},
		"deep objects":    {data: strings.Repeat(`{"options":`, 40) + quoted + strings.Repeat("}", 40)},
		"deep lists":      {data: strings.Repeat("[", 30) + quoted + strings.Repeat("]", 30), complete: true},
		"a full prompt":   {data: `{"a":1,"b":2,"c":3,"d":4,"e":5,"f":6,"g":7,"h":8,"i":9,"j":10,"k":11,"l":"` + strings.Repeat("x", 780) + danger + `"}`},
	} {
		lines, whole := Outline([]byte(c.data), 12, 160)
		assert.LessOrEqual(t, len(lines), 12, name)
		assert.Contains(t, strings.Join(lines, "\n"), danger, name)
		assert.Equal(t, c.complete, whole, "%s: %q", name, lines)
		assert.Equal(t, !whole, strings.Contains(strings.Join(lines, "\n"), "not shown"), "%s: %q", name, lines)
		assert.NotContains(t, strings.Join(Fields([]byte(c.data), 0, 0), "\n"), "not shown", name)
	}
}

func TestFieldsRemarkOnLookAlikes(t *testing.T) {
	assert.Equal(t, []string{
		`to: "ex\u0430mple.com" (look-alike characters)`, `cc: ["a", "b\u043eb"] (look-alike characters)`, `"n\u0430me": "Иван"`,
	}, Fields([]byte(`{"to":"ex\u0430mple.com","cc":["a","b\u043eb"],"n\u0430me":"Иван"}`), 12, 160))
}

func BenchmarkLine(b *testing.B) {
	for name, text := range map[string]string{
		"short":          "Refund £5 to billing@example.com",
		"1MB of English": strings.Repeat("some words here ", 1<<16),
		"1MB of Russian": strings.Repeat("слова тут ", 1<<20/18),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Line(text, 500)
			}
		})
	}
}
