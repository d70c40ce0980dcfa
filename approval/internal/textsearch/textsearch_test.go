package textsearch

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"github.com/planapply/planapply/internal/safetext"
)

func asJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func asUnicodeEscapes(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		fmt.Fprintf(&out, `\u%04X`, unit)
	}
	return out.String()
}

func TestTextIsFoundUnderAnyLayersOfEscapes(t *testing.T) {
	spellings := []func(string) string{strings.ToUpper, norm.NFD.String, url.PathEscape, func(s string) string { return safetext.Line(s, 0) }}
	layers := []func(string) string{asJSON, asUnicodeEscapes, func(s string) string { return strings.ReplaceAll(asJSON(s), "/", `\/`) }}
	random := rand.New(rand.NewPCG(1, 2))
	for _, wanted := range []string{
		"dora@customer.example", `Dora "D" <o'neil&co>`, "Zoë Müller", "a/b\\c", "p\u0430ypal", "𠮷田\U000e0041", "12 Elm St\nLeeds", "Οδυσσέας",
	} {
		for range 40 {
			text := spellings[random.IntN(len(spellings))]("to " + wanted + " now")
			for range random.IntN(4) {
				text = layers[random.IntN(len(layers))](text)
			}
			require.True(t, New([]string{"other", wanted}).In(text), "%q in %s", wanted, text)
			require.False(t, New([]string{wanted + "x"}).In(text), "%q in %s", wanted+"x", text)
		}
	}
	require.False(t, Search{}.In("anything"))
}

func TestOnlyStringValuesAreCounted(t *testing.T) {
	count, err := New([]string{"1042"}).CountValues([]byte(`{"1042":1042,"a":["A-1042",{"b":"\u0031042"}],"c":1e999}`))
	require.NoError(t, err)
	require.Equal(t, 2, count)
}

func FuzzTextIsFoundAsItIsStored(f *testing.F) {
	f.Add("to ", "dora@customer.example", " now")
	f.Add(`\u00`, `50% of "a\b"`, `%4`)
	f.Fuzz(func(t *testing.T, before, wanted, after string) {
		text := before + " " + wanted + " " + after
		if wanted == "" || !utf8.ValidString(text) {
			t.Skip()
		}
		search := New([]string{wanted})
		require.True(t, search.In(text))
		require.True(t, search.In(asJSON(text)))
		require.True(t, search.In(asJSON(asJSON(text))))
	})
}
