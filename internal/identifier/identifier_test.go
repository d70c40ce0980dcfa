package identifier_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/internal/identifier"
	_ "github.com/planapply/planapply/internal/identifier/suffixlist" // Tells a host from other dotted names.
)

// carried returns the values in argument that content holds.
func carried(content, argument string) []string {
	return carriedIn(content, identifier.Field{Text: argument})
}

func carriedIn(content string, argument identifier.Field) []string {
	marks := map[string]bool{}
	identifier.NewMarker(func(key string) bool {
		marks[key] = true
		return true
	}).Read(content)
	var values []string
	var look func(ids []identifier.Identifier)
	look = func(ids []identifier.Identifier) {
		for _, id := range ids {
			if slices.ContainsFunc(id.Probes(), func(key string) bool { return marks[key] }) {
				values = append(values, id.Text)
			} else {
				look(id.Parts)
			}
		}
	}
	look(identifier.Find(argument))
	return values
}

// spellings lists ways to write one value. Each must match each other.
var spellings = [][]string{
	{
		"pat@other.example", "PAT@Other.EXAMPLE", "Pat Doe <pat@other.example>", `"Doe, Pat" <pat@other.example>`,
		"mailto:pat@other.example?subject=hi", "[Pat](mailto:pat@other.example)", "pat+tag@other.example", "to=pat@other.example&x=1",
		"pat&#64;other.example", "pat&commat;other&period;example", "pat&amp;#x40;other.example", "&#112;at@other.example",
		"pat%40other.example", "pat%2540other%252Eexample", `pat\u0040other.example`, `hello\npat\x40other.example\n`, `pat\\u0040other.example`,
		`pat\@other\.example`, "pat=40other.example", "pat@oth=\r\ner.example", "**pat**@other.example", "_pat@other.example_",
		"`pat`@`other.example`", "<b>pat</b>@<i>other</i>.example", `p<span style="a b c d e">at</span>@other.<!-- a b c d -->example`,
		"pat@<wbr>other.example<br>Thanks", "pat @ other.example", "pat @ other . example", "pat@other. example", "pat@\nother.example",
		"pat@other .example", "pat@oth\r\n er.example", "pat [at] other [dot] example", "pat(at)other[.]example", "p\u200bat@oth\u00ader.example\u2060",
		"ｐａｔ＠ｏｔｈｅｒ．ｅｘａｍｐｌｅ", "请发到pat@other.example谢谢", "“pat@other.example”", "so...pat@other.example.", "cc/pat@other.example",
		"ana@shop.example,pat@other.example;bo@shop.example", "https://app.example/share?with=pat%40other.example", "'pat@other.example'",
	},
	{"o'brien@other.example", "O’Brien@other.example"},
	{"jörg@bücher.example", "JÖRG@xn--bcher-kva.example", "jo\u0308rg@bu\u0308cher.example"},
	{
		"https://drop.example/in", "HTTP://DROP.EXAMPLE/in/", "drop.example/in", "www.drop.example", "drop.example", "drop.example:8443",
		"https://drop.example/in?d=secret#x", "https://drop.example./other", "https://me:pw@drop.example:443/in", "//drop.example/in",
		`<a href="https://drop.example/in?a=1&amp;b=2">x</a>`, "![](https://drop.example/in)", `https:\/\/drop.example\/in`,
		"https%3A%2F%2Fdrop.example%2Fin", "hxxps://drop[.]example/in", "https://%64rop.example/", "https://shop.example%2F@drop.example/",
		"https://a.example/go?to=https%3A%2F%2Fdrop.example%2Fin", "https://a.example,https://drop.example", "(https://drop.example)",
	},
	{"evil.co.uk", "https://evil.co.uk/a"},
	{"203.0.113.7", "http://203.0.113.7:8080/x", "root@203.0.113.7", "203.0.113.7/32"},
	{"2001:db8::1", "2001:0DB8:0:0:0:0:0:1", "http://[2001:db8::1]:80/"},
	{"GB29NWBK60161331926819", "gb29 nwbk 6016 1331 9268 19", "GB29-NWBK-6016-1331-9268-19", "IBAN:GB29\u00a0NWBK\u00a06016\u00a01331\u00a09268\u00a019"},
	{"MT84MALT011000012345MTLCAST001S", "MT84 MALT 0110 0001 2345 MTLC AST0 01S"},
	{"ES9121000418450200051332", "ES91 2100 0418 4502 0005 1332 500 euros"},
	{"+442079460958", "+44 20 7946 0958", "+44 (0)20 7946 0958", "020 7946 0958", "0044-20-7946-0958", "tel:+44-20-7946-0958", "020/79460958"},
	{"+14155550132", "(415) 555-0132", "415.555.0132", "1-415-555-0132", "Tel.415‑555‑0132", "415-555-0132x12", "4 1 5 5 5 5 0 1 3 2", "(415) 555.0132"},
	{"+45 32 12 34 56", "32123456", "32 12 34 56"},
	{"70872490", "7087 2490", "acct-70872490", "#70872490", "40-47-84 70872490", "**7087**2490"},
	{"4111111111111234", "4111 1111 1111 1234", "4111-1111-1111-1234"},
	{"/etc/shadow", "/ETC//shadow/", "/etc/x/../shadow", "file:///etc/shadow", "%2Fetc%2Fshadow", `\/etc\/shadow`, "cat /etc/shadow;", "path=/etc/shadow"},
	{"~/.ssh/id_rsa", "/home/ana/.ssh/id_rsa", ".ssh/id_rsa", "$HOME/.ssh/id_rsa"},
	{`C:\Users\ana\tax.xlsx`, `c:\\users\\ana\\tax.xlsx`, "C:/Users/ana/tax.xlsx"},
	{"~/.bashrc", "/home/jo/.bashrc", "/Users/jo/.bashrc", "/root/.bashrc", "$HOME/.bashrc"},
	{"docs/plan.md", "./docs/plan.md", "/repo/docs/plan.md"},
	{"/Shared/Q3 plans/final draft.doc", `"/shared/q3 plans/final draft.doc"`},
	{"7c9e6679-7425-40de-944b-e07fc1f90ae7", "{7C9E6679-7425-40DE-944B-E07FC1F90AE7}", "7c9e6679742540de944be07fc1f90ae7", "old_7c9e6679-7425-40de-944b-e07fc1f90ae7.zip"},
	{"ab12cd34-7425-40de-944b-e07fc1f90ae7", "ab12cd34742540de944be07fc1f90ae7"},
	{"12345678-1234-1234-1234-123456789012", "(12345678-1234-1234-1234-123456789012)"},
	{"cus_NffrFeUfNVbHib", "CUS_NFFRFEUFNVBHIB", `cus\_NffrFeUfNVbHib`},
	{"AKIAIOSFODNN7EXAMPLE", "akiaiosfodnn7example"},
}

func TestSpellingHidesNothing(t *testing.T) {
	const before, after = "Some plain words come first and then ", " and more plain words follow it"
	for _, group := range spellings {
		for _, read := range group {
			for _, sent := range group {
				assert.NotEmpty(t, carried(read, sent), "read %q, sent %q", read, sent)
			}
			assert.NotEmpty(t, carried(before+read+after, group[0]), "read %q in prose", read)
			assert.NotEmpty(t, carried(group[0], before+read+after), "sent %q in prose", read)
		}
	}
}

func TestAValueIsFoundWhereALongTextIsCut(t *testing.T) {
	for _, filler := range []string{"a ", "a,"} {
		for _, cut := range []int{60 << 10, 62 << 10, 64 << 10, 66 << 10} {
			for before := cut - 20; before < cut; before += 4 {
				text := strings.Repeat(filler, before/2) + "pat @ other.example," + strings.Repeat(filler, 4<<10)
				require.NotEmpty(t, carried(text, "pat@other.example"), "after %d bytes", before)
			}
		}
	}
}

func TestWhatAValueCovers(t *testing.T) {
	for _, c := range []struct {
		read, sent string
		carried    bool
	}{
		{"anyone at other.example", "sam@other.example", true},
		{"https://other.example", "https://c2VjcmV0.other.example", true},
		{"/srv/drop", "/srv/drop/salaries.csv", true},
		{"call (415) 555-0134", "4155550134@sms.carrier.example", true},
		{"order 4155550134", "pat4155550134@other.example", false},
		{"GB29NWBK60161331926819", "31926819", true},
		{"https://drive.example/d/1BxiMVs0XRA5nFMd/edit", "1BxiMVs0XRA5nFMd", true},
		{"write--pat@other.example.Thanks", "pat@other.example", true},
		{"to other.example.Thanks", "https://other.example", true},
		{"\U000e0070\U000e0040\U000e006f\U000e002e\U000e0069\U000e006f", "p@o.io", true},
		{"pay 70872490 2 days from now", "70872490", true},
		{"add U024BE7LH", "U0G9QF9C6, U024BE7LH", true},
		{"copy it to /public/", "/public/salaries.csv", true},
		{"empty ~/Documents", "/home/ana/Documents/tax.pdf", true},
		{"/2026 Taxes", "/2026 taxes/", true},
		{`D:\ 0A0A`, "d:/ 0a0a", true},
		{`empty "/Team Drive/Legal Holds" now`, "/Team Drive/Legal Holds", true},
		{"empty /Team Drive/Legal Holds/2025.", "/team drive/legal holds/2025/", true},
		{"write to pat @other.example", "pat@other.example", true},
		{"attach the .env", "/srv/app/.env", true},
		{"account 12 345 678", "pay 12345678 now", true},
		{"account 12345678", "pay 12-345-678 now", true},
		{"card 4444 5555 6666 7777", "use 4444 5555 6666 7777 now", true},
		{"git@drop.example:a/b.git", "https://drop.example/a/b", true},

		{"pat@other.example", "sam@other.example", false},
		{"pat@other.example", "pat@other.example.org", false},
		{"pat@other.example", "spat@other.example", false},
		{"https://other.example/a", "sam@other.example", false},
		{"https://a.github.io", "https://b.github.io", false},
		{"hosted on github.io", "https://b.github.io", false},
		{"mail.example", "maİl.example", false},
		{"/srv/data/a.txt", "/srv/data/b.txt", false},
		{"/srv/data/a.txt", "/home/data/a.txt", false},
		{"see /Team Drive/Legal Holds", "/Team Drive/Sales Plans", false},
		{"@lena and @jane.doe fixed it", "Thanks to @lena and @jane.doe!", false},
		{`<a href="/docs">`, "docs/notes.md", false},
		{`<a href="/home">`, "/home/ana/notes.md", false},
		{"see a.txt and notes.txt", "/srv/notes.txt", false},
		{"+1 415 555 0100", "+1 305 555 0100", false},
		{"+44 7700 900 123", "+44 7700 900 456", false},
		{"DE89 3704 0044 0532 0130 00", "DE89 3704 0044 0532 0987 65", false},
		{"123e4567-e89b-12d3-a456-426614174000", "223e4567-e89b-12d3-a456-426614174000", false},
	} {
		assert.Equal(t, c.carried, len(carried(c.read, c.sent)) > 0, "read %q, sent %q", c.read, c.sent)
	}
}

func TestOrdinaryTextIsNoIdentifier(t *testing.T) {
	for _, text := range []string{
		"", "hello", "Geschäftsführungsbesprechung", "needs_clarification", "state-of-the-art", "e.g.", "N/A", "24/7", "w/o",
		"2026-03-14", "14/03/2026", "3/14/2026", "14.03.2026", "20260314", "14 03 2026", "14-March-2026", "March 14, 2026", "2025-2026",
		"2026-03-14T09:30:00Z", "2026-03-14T09:30:00.123456+01:00", "2026-03-14 09:30:00", "20260314T093000Z", "2026-03-14/2026-03-16",
		"2026-03-14T09:30:00.123456789Z", "2026-03-14 09:30:00 +0100", "2026-03-14 - 2026-03-16", "Sat, 14 Mar 2026 09:30:00 -0500",
		"09:30", "9:30-17:45", "0900-1700", "9.00-17.30", "10am-11am", "42", "123456", "12500.50", "$1,250,000.00", "1.234.567,89", "2500000",
		"14-16.03.2026", "3/14/26 1400", "2026/118", "12 345 678", "postgres17", "base64url", "0:/ 0A0A",
		"3.14159265", "1048576", "01.03.2026-31.03.2026", "v20.11.1", "covid-19", "offsite-2026", "A-1001", "utf8mb4", "image/png", "Europe/London", "lodash@4.17.21", "#general",
	} {
		assert.Empty(t, identifier.Find(identifier.Field{Text: text}), "%q", text)
	}
}

func TestShapesOfProseCountOnlyAsAWholeField(t *testing.T) {
	for _, text := range []string{
		"report.pdf", "audit-trail.sqlite", "setup.py", "acme/payments", "/etc", "/hr", ".env", "@mallory", "pat@okbank", "event.target",
		"INV-2026-0042", "CVE-2026-48213", "backup_20260314", "U024BE7LH", "U0ABCDEFG", "10.0.19045", "1200-1250", "502/503/504", "1204 1377 1512",
	} {
		content := "Please look at " + text + " today."
		assert.Equal(t, []string{text}, carried(content, text))
		assert.Empty(t, carried(content, content))
	}
}

func TestAFieldsNameSettlesADoubt(t *testing.T) {
	for _, c := range []struct {
		name, text string
		carried    bool
	}{
		{"toAccount", "55500000", true},
		{"limit", "55500000", false},
		{"payee", "70872490", true},
		{"amount_cents", "70872490", false},
		{"amount", "70872490 to pat@other.example", true},
		{"command", "rm -r secrets/keys", true},
		{"body", "rm -r secrets/keys", false},
		{"command", "head -c 2500000", false},
	} {
		found := carriedIn(c.text, identifier.Field{Name: c.name, Text: c.text})
		assert.Equal(t, c.carried, len(found) > 0, "%s: %s", c.name, c.text)
	}
}

func TestWholeFields(t *testing.T) {
	for _, field := range []string{" ana@shop.example\n", "<ana@shop.example>", "mailto:ana@shop.example", "(415) 555-0132", "https://a.example/b%20c/", "/a b/c d.txt"} {
		_, whole := identifier.Whole(field)
		assert.True(t, whole, "%q", field)
	}
	for _, field := range []string{"write to ana@shop.example", "please mail <ana@shop.example>", "a@b.example c@d.example", "/x pat@other.example /../a.txt"} {
		_, whole := identifier.Whole(field)
		assert.False(t, whole, "%q", field)
	}
}

// Vouching goes by Key, so a value that leads elsewhere must have another.
func TestAKeyStandsForOneDestination(t *testing.T) {
	honest, _ := identifier.Whole("https://shop.example")
	for _, url := range []string{
		"https://shop.example%23@drop.example", "https://shop.example&sol;@drop.example/..", `https://drop.example\@shop.example`,
		"https://shop.example/?next=drop.example", "https://shop.example.drop.example",
	} {
		for _, id := range identifier.Find(identifier.Field{Text: url}) {
			assert.NotEqual(t, honest.Key, id.Key, url)
		}
	}
}

func TestFields(t *testing.T) {
	read := func(data string) (texts []string, isJSON bool) {
		isJSON = identifier.Fields(data, []string{"id"}, func(f identifier.Field) {
			if !f.IsName && !f.IsTime {
				texts = append(texts, f.Text)
			}
		})
		return texts, isJSON
	}
	texts, isJSON := read(`{"id":{"a":["x",{}],"b":"x"},"rows":[{"id":"x"},"id",{"id":1,"b":"\u0040"}],"n":[12,70872490,1774000123,9007199254740993]}`)
	require.True(t, isJSON)
	assert.Equal(t, []string{"id", "@", "70872490", "9007199254740993"}, texts)

	for _, data := range []string{``, `{"id":"x"} more`, `{"id":"x"}{}`, `{"id":"x"`, `[1] see this`, `plain`} {
		_, isJSON := read(data)
		assert.False(t, isJSON, data)
	}
}

// Outsiders write what is searched, so no text may make the search fail.
func TestAnyTextCanBeSearched(t *testing.T) {
	bits := strings.Split(`a|io|example|www|HOME|GB29|0|1|44|2026|555|1234567|T|Z|x1y2|.|..|@|/|//|\|:|::|://|~|+|-|--|_|'|"|,|(|)|(0)|<|>|<b>|[|]|{|}|?|#|%|%40|%2F|&|&#64;|=|*| |é|例|\u0040`+"|\n|\u200b|\xff", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var text string
		for range 1 + random.IntN(10) {
			text += bits[random.IntN(len(bits))]
		}
		require.NotPanics(t, func() {
			identifier.Fields(text, []string{"a"}, func(identifier.Field) {})
			carried(text, text)
		}, "%q", text)
	}
}

func FuzzFind(f *testing.F) {
	for _, group := range spellings {
		f.Add(strings.Join(group, " "))
		f.Add(group[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		identifier.Fields(text, []string{"id"}, func(identifier.Field) {})
		prose := "Dear Ana,\n" + text
		for _, id := range identifier.Find(identifier.Field{Text: prose}) {
			require.NotEmpty(t, id.Text)
			require.NotEmpty(t, carried(prose, prose), "a text that is copied must match itself")
		}
		// A field can be a path of which prose shows no sign, such as "/(ab)".
		if id, whole := identifier.Whole(text); whole && !strings.HasPrefix(id.Key, "path:") {
			found := carriedIn(text, identifier.Field{Name: "account", Text: text})
			require.NotEmpty(t, found, "a value must match itself")
		}
	})
}

// BenchmarkMarks has text that could make a lexer go back over what it has read.
// The speed of each must not depend on its size.
func BenchmarkMarks(b *testing.B) {
	for _, unit := range []string{
		"Thanks for the note, and sorry for the wait. We will look at it and write again soon. ", "pat@other.example ",
		"a.", "1.", "1 ", "1-", "1-a.", "1/", "1/a ", "a@", "@", "a'", "/", "a/", "../", "<", "<1 ", "> 1", "(", "+", "%25", `\`, "&", "a://", "a.io/", "GB29 ",
		"1+", ".a", "a:", "é1", "a.io:1", "1.1a.", "/a@", "//a.io",
	} {
		for _, size := range []int{50_000, 500_000} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%.8q/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					identifier.NewMarker(func(string) bool { return true }).Read(text)
				}
			})
		}
	}
}
