package policy_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/internal/policyfile"
)

func TestEveryKeyIsRead(t *testing.T) {
	f := policyfile.Current(open(t, supportFile))
	assert.False(t, f.Observe)
	assert.True(t, f.Pin)
	assert.Equal(t, []string{"get_*", "list_*"}, f.Pass)
	assert.Equal(t, []string{"drop_*"}, f.Hide)
	assert.Equal(t, []policyfile.Budget{{
		Unit: "usd_cents", Limit: 500000, Window: 24 * time.Hour, Per: "tenant", Tools: "refund", Tenants: map[string]int64{"acme": 2000000},
	}}, f.Budgets)
	assert.Equal(t, &policyfile.Origins{
		From: []string{"get_mail", "mail://*"}, Except: []string{"id"}, Trusted: []string{"get_file"}, Window: time.Hour,
	}, f.Origins)

	refund := f.Entry("refund")
	assert.Equal(t, time.Hour, refund.Once)
	assert.Equal(t, []string{"iban"}, refund.Secrets)
	call := policyfile.Call{Args: []byte(`{"order_id": "A-1", "cents": 200000}`)}
	impact, err := refund.Describe(call)
	require.NoError(t, err)
	assert.Equal(t, policyfile.Impact{
		Summary: "Refund 200000 cents on A-1", Resource: "order:A-1", Key: "A-1", Amounts: map[string]int64{"usd_cents": 200000},
	}, impact)
	call.Amounts = impact.Amounts
	verdict, err := refund.Judge(call)
	require.NoError(t, err)
	assert.Equal(t, policyfile.Verdict{
		Decision: policyfile.Ask, Rule: "large", Reason: "a large sum, says Zoë",
		Reviewers: []policyfile.Quorum{{Role: "finance", Count: 2}}, Phrase: "refund A-1",
	}, verdict)

	assert.Equal(t, map[string]json.RawMessage{"dryRun": json.RawMessage("true")}, f.Entry("edit_file").Preview.Set)
	write := f.Entry("write_file")
	assert.Equal(t, "get_file", write.Preview.Tool)
	arguments, err := write.PreviewArguments(policyfile.Call{Args: []byte(`{"path": [9007199254740993, {"a": "b"}]}`)})
	require.NoError(t, err)
	assert.Equal(t, `{"path":[9007199254740993,{"a":"b"}]}`, string(arguments))
	verdict, err = write.Judge(call)
	require.NoError(t, err)
	assert.Zero(t, verdict, "an entry without rules gives no verdict")
}

func TestMistakesAreRefusedWithTheirPlace(t *testing.T) {
	const entry = "version: 1\ntools:\n  - match: [refund]\n"
	const rule = entry + "    rules:\n      - then: allow\n"
	const budget = "version: 1\nbudgets:\n  - unit: cents\n"
	for _, tc := range []struct{ text, place, message string }{
		{"", "1:1", "the file is empty"},
		{"# only a comment\n", "1:1", "the file is empty"},
		{"- a\n", "1:1", "must be a mapping"},
		{"mode: observe\n", "1:1", `needs the key "version"`},
		{"version: 2\n", "1:10", "only version 1"},
		{"version: 1\nmod: observe\n", "2:1", `did you mean "mode"?`},
		{"version: 1\nmode: obsreve\n", "2:7", `did you mean "observe"?`},
		{"version: 1\nzzzzzz: 1\n", "2:1", "choose from version, mode, pass"},
		{"version: 1\nhide: [a]\nhide: [b]\n", "3:1", "already on line 2"},
		{"version: 1\n---\nhide: [a]\n", "3:1", "a second YAML document"},
		{"version: 1\ntools:\n", "2:7", "must be a list, and is empty"},
		{"version: 1\npin: 1\n", "2:6", "true or false"},
		{"version: 1\nhide: [a\n", "3:1", "not valid YAML"},
		{"version: 1\ntools:\n\t- match: a\n", "3:1", "not valid YAML"},
		{"version: 1\nhide: [*_all]\n", "2:8", "not valid YAML"},
		{"version:\u00a01\nmode: observe\n", "2:5", "line 1 has a no-break"},
		{rule + "        when: 1\u00a0< 2\n", "6:16", "line 6 has a no-break"},
		{"version: 1\nhide: a, b\n", "2:7", "not a tool's name"},
		{"version: 1\nhide: [“drop”]\n", "2:8", "not a tool's name"},
		{"version: 1\nhide: [drop\u200b]\n", "2:8", "not a tool's name"},
		{"version: 1\nhide: ['.*']\n", "2:8", "patterns are globs"},
		{"version: 1\norigins: {trusted: [a]}\n", "2:10", `needs the key "from"`},
		{"version: 1\norigins: {from: []}\n", "2:17", "needs a tool or a resource"},
		{"version: 1\ntools:\n  - match: []\n", "3:12", "needs a tool's name"},
		{entry + "    once: 7d\n", "4:11", "168h"},
		{entry + "    once: 60\n", "4:11", "duration"},
		{entry + "    once: -1h\n", "4:11", "positive duration"},
		{entry + "    summary: Refund an order\n", "4:21", "quotes of its own"},
		{entry + "    summary: risk.level\n", "4:14", "risk is not known here"},
		{entry + "    amounts: {calls: 1}\n", "4:15", "already"},
		{entry + "    amounts: {cents: '\"5\"'}\n", "4:23", "must give a whole number"},
		{entry + "    secrets: [pin]\n    summary: args.card.pin\n", "5:14", "would show the secret pin"},
		{entry + "    preview: {set: {}}\n", "4:14", "at least one argument"},
		{entry + "    preview: {set: {a: 1}, tool: b}\n", "4:14", "either set"},
		{entry + "    preview: {tool: a}\n    rules: [{when: plan.x, then: deny}]\n", "5:20", "plan is not known here"},
		{entry + "    rules: [{name: a, then: ask}, {name: a, then: deny}]\n", "4:35", "also called"},
		{entry + "    rules: [{then: alow}]\n", "4:20", `did you mean "allow"?`},
		{entry + "    rules: [{when: untrusted}]\n", "4:13", `needs the key "then"`},
		{entry + "    rules: [{then: ask, reviewers: {finance: 0}}]\n", "4:46", "from 1 to"},
		{rule + "        reviewers: 2\n", "6:20", `only with "then: ask"`},
		{rule + "        when:\n", "6:14", "is empty"},
		{rule + "        whenn: false\n", "6:9", `did you mean "when"?`},
		{rule + "        when: args.cents <\n", "6:27", "Syntax error"},
		{rule + "        when: 'true && arsg.cents < 5'\n", "6:24", `did you mean "args"?`},
		{rule + "        when: |\n          true &&\n          cents < 5\n", "8:11", "args.cents"},
		{rule + "        when: caller.tennant == 'a'\n", "6:21", `did you mean "tenant"?`},
		{rule + "        when: caller.id\n", "6:15", "must give true or false"},
		{rule + "        when: amounts.cents < '500'\n", "6:29", "no matching overload"},
		{rule + "        when: risk.level < 'high'\n", "6:26", "alphabet"},
		{rule + "        when: risk.level != 'hihg'\n", "6:29", `did you mean "high"?`},
		{rule + "        when: args.a.matches('(')\n", "6:30", "invalid"},
		{rule + "        when: ! untrusted\n", "6:15", "leading !"},
		{rule + "        when: &a ! untrusted\n", "6:15", "leading !"},
		{rule + "        when: !has(args.a) || true\n", "6:", "leading"},
		{rule + "        when: !untrusted\n", "6:15", "leading !"},
		{budget + "    window: 1h\n    limit: \"500\"\n", "5:12", `is the text "500"`},
		{budget + "    window: 1h\n    limit: 0500\n", "5:12", "plain digits"},
		{budget + "    window: 1h\n    limit: 500.000\n", "5:12", "plain digits"},
		{budget + "    window: 1h\n    limit: 500,000\n", "5:12", "plain digits"},
		{budget + "    window: 1h\n    limit: 99999999999999999999\n", "5:12", "must be from 0 to"},
		{budget + "    window: 1h\n    limit: 5\n    tools: [a, b]\n", "6:12", "one name or glob"},
		{budget + "    window: 1h\n    limit: 5\n    per: server\n    tenants: {acme: 6}\n", "7:15", "per server"},
		{budget + "    window: 1h\n    limit: 5\n  - {unit: cents, window: 60m, limit: 6}\n", "6:5", "the same thing"},
		{"version: 1\ntests: [{tool: a, args: {n: 010}, expect: ask}]\n", "2:29", "as JSON writes it"},
	} {
		path := save(t, tc.text)
		_, err := policy.Open(path, nil)
		problem, ok := errors.AsType[policy.Problem](err)
		if assert.True(t, ok, "%q: %v", tc.text, err) {
			assert.Contains(t, problem.Error(), path+":"+tc.place, tc.text)
			assert.Contains(t, problem.Message, tc.message, tc.text)
			assert.Equal(t, policy.Invalid, problem.Kind)
		}
	}
}

func TestAllMistakesAreReportedAtOnce(t *testing.T) {
	report, err := policy.Check(save(t, "version: 1\nmode: x\npin: x\ntools: [{match: a, once: x}]\n"), nil)
	require.Error(t, err)
	assert.Len(t, report.Problems, 3)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := supportText(t)
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(windows)
		require.NoError(t, err)
		return text
	}
	for name, text := range map[string]string{
		"clean": clean, "CRLF": windows, "CR": strings.ReplaceAll(clean, "\n", "\r"), "mark": "\ufeff" + windows,
		"UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
	} {
		report, err := policy.Check(save(t, text), nil)
		require.NoError(t, err, name)
		assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(clean))), report.Digest, name)
	}
	_, err := policy.Open(save(t, strings.ReplaceAll(clean, "ë", "\xeb")), nil)
	assert.ErrorContains(t, err, "policy.yaml:26:", "a legacy code page is not guessed at")
	assert.ErrorContains(t, err, "save it as UTF-8")
}

func TestAnchorsAndMerges(t *testing.T) {
	f := parse(t, `---
version: 1
tools:
  - &base {match: a, once: 1h, rules: [{then: ask, reviewers: 2, typing: yes I am sure}]}
  - {<<: *base, match: [b, 007, no]}
---
`)
	assert.Equal(t, []string{"b", "007", "no"}, f.Entries[1].Match)
	assert.Equal(t, time.Hour, f.Entry("b").Once)
	verdict, err := f.Entry("b").Judge(policyfile.Call{})
	require.NoError(t, err)
	assert.Equal(t, policyfile.Verdict{Decision: policyfile.Ask, Rule: "#1", Reviewers: []policyfile.Quorum{{Count: 2}}, Phrase: "yes I am sure"}, verdict)
}

func TestBounds(t *testing.T) {
	doubling := "version: 1\ntests:\n  - &a0 [x, x]\n"
	for i := range 40 {
		doubling += fmt.Sprintf("  - &a%d [*a%d, *a%d]\n", i+1, i, i)
	}
	const rule = "version: 1\ntools: [{match: a, rules: [{then: allow, when: '%s'}]}]"
	for _, tc := range []struct{ text, message string }{
		{"version: 1\n" + strings.Repeat("# padding\n", 110_000), "larger than 1 MiB"},
		{doubling, "aliases spelled out"},
		{"version: 1\ntests: &a [*a]\n", "contains itself"},
		{"version: 1\ntests: " + strings.Repeat("[", 100) + strings.Repeat("]", 100), "nested"},
		{fmt.Sprintf(rule, strings.Repeat("true && ", 2000)+"true"), "size exceeds"},
		{fmt.Sprintf(rule, strings.Repeat("(", 100)+"true"+strings.Repeat(")", 100)), "recursion"},
	} {
		_, err := policy.Open(save(t, tc.text), nil)
		assert.ErrorContains(t, err, tc.message)
	}
}

func TestUnreadableFile(t *testing.T) {
	_, err := policy.Open(filepath.Join(t.TempDir(), "missing.yaml"), nil)
	assert.ErrorIs(t, err, fs.ErrNotExist)
	_, err = policy.Open(t.TempDir(), nil)
	assert.ErrorContains(t, err, "not a regular file")
}

func FuzzCheck(f *testing.F) {
	f.Add(supportText(f))
	path := filepath.Join(f.TempDir(), "policy.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		overwrite(t, path, text)
		report, err := policy.Check(path, &policy.CheckOptions{Tools: supportTools()})
		require.Equal(t, err == nil, len(report.Problems) == 0)
		for _, p := range report.Problems {
			require.Positive(t, p.Line)
			require.Positive(t, p.Column)
		}
	})
}
