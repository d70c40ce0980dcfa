package safetext

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLookAlikesAreEscaped(t *testing.T) {
	for text, want := range map[string]string{
		// Scripts mixed in a word.
		"billing@ex\u0430mple.com":           `billing@ex\u0430mple.com`,
		"Pay P\u0430yP\u0430l now":           `Pay P\u0430yP\u0430l now`,
		"g\u03bf\u03bfgle":                   `g\u03bf\u03bfgle`,
		"amaz\u0585n":                        `amaz\u0585n`,
		"\u13aapple":                         `\u13aapple`,
		"Ив\u0061нов":                        `Ив\u0061нов`,
		"宛先はbilling@ex\u0430mple.comです":      `宛先はbilling@ex\u0430mple.comです`,
		"g\u0966\u0966gle.com":               `g\u0966\u0966gle.com`,
		"1\u09e60":                           `1\u09e60`,
		"\u0440\u0430\u0443\u0440\u0430l.io": `\u0440\u0430\u0443\u0440\u0430l.io`,
		// A whole word in another script.
		"\u0441\u043e\u0441\u043e.com":          `\u0441\u043e\u0441\u043e.com`,
		"\u0441\u0435\u043e@example.com":        `\u0441\u0435\u043e@example.com`,
		"https://\u0445.com/ж":                  `https://\u0445.com/ж`,
		"\u0445.\u0441\u043e":                   `\u0445.\u0441\u043e`,
		"/srv/\u0441\u043e\u0440\u0443":         `/srv/\u0441\u043e\u0440\u0443`,
		"prod_\u0441\u043e\u0440\u0443":         `prod_\u0441\u043e\u0440\u0443`,
		"\u0441\u043e\u0441\u043e.ж.example.io": `\u0441\u043e\u0441\u043e.ж.example.io`,
		// ASCII in other shapes.
		"\uff45xample":             `\uff45xample`,
		"\uff58.com":               `\uff58.com`,
		"bob\uff20example.com":     `bob\uff20example.com`,
		"example\u3002com":         `example\u3002com`,
		"my\u2010bank.com":         `my\u2010bank.com`,
		"my\u30fcbank.com":         `my\u30fcbank.com`,
		"paypa\u217c.com":          `paypa\u217c.com`,
		"\u212aate":                `\u212aate`,
		"\U0001d5c9\U0001d5ba":     `\U0001d5c9\U0001d5ba`,
		"p\u0251ypal":              `p\u0251ypal`,
		"b\u0131lling@example.com": `b\u0131lling@example.com`,
		// Marks.
		"exa\u0323mple.com":               `exa\u0323mple.com`,
		"ex\u1ea1mple.com":                `ex\u1ea1mple.com`,
		"5\u03360":                        `5\u03360`,
		"a\u0300\u0301\u0302\u0303\u0304": "a\u0300\u0301\u0302\u0303" + `\u0304`,
	} {
		assert.Equal(t, want, Line(text, 0))
		assert.Equal(t, want, Line(want, 200), "a second pass changes nothing")
		assert.True(t, HasLookAlikes(text), want)
		assert.True(t, IsLine(text, 200), "a name may hold them: %s", want)

		data, err := json.Marshal(text)
		require.NoError(t, err)
		assert.NotEqual(t, string(data), string(JSON(data)))
		assert.JSONEq(t, string(data), string(JSON(data)))
	}
}

func TestOrdinaryTextStaysReadable(t *testing.T) {
	for _, text := range []string{
		"Оплата счёта № 5 от А.С.Орлова, т.е. сразу, с орехом и/или сахаром",
		"Письмо на ivan@example.com о PDF-файле отчёт.pdf для IT-отдела",
		"иван@пример.рф https://орех.рф/ https://ru.wikipedia.org/wiki/Москва",
		`Привет\nмир`,
		"請求書をbilling@example.comに送ってください。ＡＢＣ株式会社のiPhoneケース（１２個）、Ｔシャツ",
		"请发送到a@example.com、b@example.com。谢谢",
		"서울에서 iPhone을 샀어요",
		"Καλημέρα, το τιμολόγιο είναι έτοιμο",
		"Բարեւ ձեզ",
		"שָׁלוֹם בGoogle",
		"مرحبًا ١٢٣",
		"नमस्ते दुनिया",
		"ซื้อiPhoneใหม่",
		"josé@münchen.de résumé.pdf Łódź Işık hợp đồng re\u0301sume\u0301",
		"5 μs, 10 kΩ, ΔT, 20 m², nº 3, 1ª, Acme™, 9–5, “example.com”…",
	} {
		assert.Equal(t, text, Line(text, 0))
	}
}

func TestIsLine(t *testing.T) {
	assert.True(t, IsLine("ééé", 3))
	for _, text := range []string{"éééé", "a\n", "\xff", "a\u200b"} {
		assert.False(t, IsLine(text, 3), "%q", text)
	}
}
