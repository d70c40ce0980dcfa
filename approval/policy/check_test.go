package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/policy"
)

func TestGoodFileHasNoProblem(t *testing.T) {
	for _, tools := range [][]*mcp.Tool{nil, supportTools()} {
		report, err := policy.Check(supportFile, &policy.CheckOptions{Tools: tools})
		require.NoError(t, err)
		assert.Equal(t, policy.CheckReport{Digest: open(t, supportFile).Digest(), Entries: 3, Tests: 7, Problems: []policy.Problem{}}, report)
	}
}

// problemsOf returns each problem of a file as "kind: message".
func problemsOf(t *testing.T, text string, tools []*mcp.Tool) []string {
	report, err := policy.Check(save(t, "version: 1\n"+text), &policy.CheckOptions{Tools: tools})
	require.Equal(t, len(report.Problems) > 0, err != nil)
	var problems []string
	for _, p := range report.Problems {
		problems = append(problems, fmt.Sprintf("%s: %s", p.Kind, p.Message))
	}
	return problems
}

// requireFinds checks that a file has just one problem, or none if want is empty.
func requireFinds(t *testing.T, text string, tools []*mcp.Tool, kind policy.ProblemKind, want string) {
	t.Helper()
	problems := problemsOf(t, text, tools)
	if want == "" {
		assert.Empty(t, problems, text)
	} else if assert.Len(t, problems, 1, text) {
		assert.Contains(t, problems[0], want, text)
		assert.True(t, strings.HasPrefix(problems[0], string(kind)+":"), problems[0])
	}
}

func rulesOf(conditions ...string) string {
	text := "tools:\n- match: refund\n  rules:\n"
	for _, condition := range conditions {
		text += fmt.Sprintf("  - {when: %q, then: ask}\n", condition)
	}
	return text
}

func TestCheckWithAServer(t *testing.T) {
	for _, tc := range []struct {
		text string
		kind policy.ProblemKind
		want string
	}{
		{"tools: [{match: refnud}]", policy.Unmatched, `did you mean "refund"?`},
		{"pass: [get_fiel]", policy.Unmatched, `did you mean "get_file"?`},
		{"hide: [purge_*]", policy.Unmatched, "matches no tool"},
		{"origins: {from: [read_mail]}", policy.Unmatched, "matches no tool"},
		{"budgets: [{unit: calls, limit: 1, window: 1h, tools: refunds}]", policy.Unmatched, `did you mean "refund"?`},
		{"budgets: [{unit: cents, limit: 1, window: 1h}]", policy.Unmatched, "limits nothing"},
		{"budgets: [{unit: cents, limit: 1, window: 1h, tools: refund}]", policy.Mistyped, "would refuse its calls"},
		{"pass: [list_*]\nbudgets: [{unit: calls, limit: 1, window: 1h, tools: list_*}]", policy.Unreachable, "does not count"},
		{"tools: [{match: refund, secrets: [ibna]}]", "", ""}, // It could be inside extra.
		{"tools: [{match: edit_file, secrets: [paht]}]", policy.Unmatched, `did you mean "path"?`},
		{"pass: [write_*]", policy.Unreachable, "needs its exact name"},
		{"pass: [write_file]", "", ""},
		{"tools: [{match: '*_file'}, {match: edit_*}]", policy.Unreachable, "earlier entry"},

		{rulesOf("args.cnets < 5"), policy.Mistyped, `did you mean "cents"?`},
		{rulesOf("plan.cents == '5'"), policy.Mistyped, "no matching overload"},
		{rulesOf("has(args.rate) && args.rate * 2 > 5"), policy.Mistyped, "100.0"},
		{rulesOf("has(args.method) && args.method == 'crad'"), policy.Unmatched, `did you mean "card"?`},
		{"tools: [{match: '*_file', rules: [{when: has(args.dryrun), then: ask}]}]", policy.Unmatched, `did you mean "dryRun"?`},
		{"tools: [{match: '*', rules: [{when: has(args.dryRun) && args.dryRun, then: allow}]}]", "", ""},

		{rulesOf("args.memo == ''"), policy.MissingHas, "has(args.memo)"},
		{rulesOf("has(args.iban) && args.memo == ''"), policy.MissingHas, "has(args.memo)"},
		{rulesOf("has(args.memo) || args.memo == ''"), policy.MissingHas, "has(args.memo)"},
		{rulesOf("has(args.to) && args.to.exists(p, p.age < 18)"), policy.MissingHas, "has(p.age)"},
		{"tools: [{match: refund, summary: args.memo}]", policy.MissingHas, "has(args.memo)"},
		{rulesOf("has(args.memo) && args.cents > 1 && args.memo == ''"), "", ""},
		{rulesOf("!has(args.memo) || args.memo == ''"), "", ""},
		{rulesOf("(has(args.memo) ? args.memo : '') == 'a'"), "", ""},
		{rulesOf("args.?memo.orValue('') == 'a'"), "", ""},
		{rulesOf("!has(args.memo)", "args.memo == ''"), "", ""},
		{rulesOf("args.urgent"), "", ""},
		{"tools: [{match: refund, rules: [{when: has(args.memo), then: ask, typing: args.memo}]}]", "", ""},
		{rulesOf("args.cents <= 100", "args.cents >= 101", "true"), policy.Unreachable, `"#3" cannot be reached`},

		{"tools: [{match: edit_file, preview: {set: {dry_run: true}}}]", policy.Mistyped, `did you mean "dryRun"?`},
		{"tools: [{match: edit_file, preview: {set: {dryRun: 'true'}}}]", policy.Mistyped, "for real"},
		{"tools: [{match: edit_file, preview: {tool: write_file}}]", policy.Mistyped, "a tool that passes"},
		{"tools: [{match: edit_file, preview: {tool: get_fil}}]", policy.Unmatched, `did you mean "get_file"?`},
		{"tools: [{match: edit_file, preview: {tool: get_file, args: {pth: args.path}}}]", policy.Unmatched, `did you mean "path"?`},

		{rulesOf("args.urgent") + "tests: [{tool: refund, args: {cents: 1}, expect: ask}]", policy.TestFailed, "do not fit the tool's schema"},
		{rulesOf("args.urgent") + "tests: [{tool: refund, args: {cents: 1, order_id: a}, expect: ask}]", "", ""},
	} {
		requireFinds(t, tc.text, supportTools(), tc.kind, tc.want)
	}
}

func TestCheckWithNoServer(t *testing.T) {
	const small = "tools: [{match: refund, rules: [{name: small, when: args.cents < 5, then: allow}]}]\n"
	for _, tc := range []struct {
		text string
		kind policy.ProblemKind
		want string
	}{
		{"tools: [{match: refund, rules: [{then: ask}, {name: late, then: deny}]}]", policy.Unreachable, `"late" cannot be reached`},
		{rulesOf("args.cents > 100", "args.cents > 5000"), policy.Unreachable, "cannot be reached"},
		{rulesOf("100 < args.cents", "args.cents == 101 && untrusted"), policy.Unreachable, "cannot be reached"},
		{rulesOf("args.a == 'x' || untrusted", "args.a=='x'"), policy.Unreachable, "cannot be reached"},
		{rulesOf("args.a == 'x'", "args.a != 'x'", "untrusted"), policy.Unreachable, "cannot be reached"},
		{rulesOf("args.l.all(x, x > 1)", "args.l.all(x, x > 1)"), policy.Unreachable, "cannot be reached"},
		{rulesOf("args.cents > 100 && args.cents < 50"), policy.Unreachable, "can never hold"},
		{rulesOf("args.cents > 5000", "args.cents > 100"), "", ""},
		{rulesOf("args.cents > 100 && untrusted", "args.cents > 5000"), "", ""},
		{rulesOf("args.cents <= 100", "args.cents >= 101", "true"), "", ""}, // It might be 100.5.
		{rulesOf("args.l.all(x, x > 1)", "args.l.all(x, x > 0)"), "", ""},
		{"tools: [{match: 'a*'}, {match: abc}]", policy.Unreachable, `"a*" on line 2`},
		{"tools: [{match: 'a?'}, {match: 'a*'}]", "", ""},
		{"tools: [{match: '*'}]\npass: [get_a]", policy.Unreachable, "takes precedence"},

		{small + "tests: [{tool: refund, args: {cents: 5}, expect: allow}]", policy.TestFailed, "expects allow, and gets ask: no rule holds"},
		{small + "tests: [{tool: refund, args: {cents: 4}, expect: allow, rule: tiny}]", policy.TestFailed, `rule "small" holds`},
		{small + "tests: [{name: none, tool: refund, expect: ask}]", policy.TestFailed, `test "none" expects ask, and gets error`},
		{small + "tests: [{tool: refund, args: {cents: 4}, untrusted: true, expect: ask, rule: small}]", "", ""},
		{small + "tests: [{tool: refund, args: {cents: 4}, untrusted: true, expect: allow}]", policy.TestFailed, "an untrusted value needs a person"},
		{small + "tests: [{tool: refnd, expect: ask}]", policy.TestFailed, `did you mean "refund"?`},
		{"mode: observe\n" + small + "tests: [{tool: refund, args: {cents: 4}, expect: allow}]", "", ""},
		{"pass: ['*']\ntests: [{tool: delete_user, expect: allow}]", policy.TestFailed, "skips a dangerous tool"},
		{rulesOf("risk.level == 'low' && plan.n == amounts.n") + "tests: [{tool: refund, plan: {n: 1}, amounts: {n: 1}, risk: low, expect: ask, rule: '#1'}]", "", ""},
	} {
		requireFinds(t, tc.text, nil, tc.kind, tc.want)
	}
}

func TestCheckKnowsPairsByTheirAction(t *testing.T) {
	gated := func(name, gate string) *mcp.Tool {
		tool := newTool(name, refundSchema, nil)
		tool.Meta = mcp.Meta{"planapply/gate": gate}
		return tool
	}
	tools := []*mcp.Tool{gated("refund_plan", "plan"), gated("refund_apply", "apply"), gated("request_approval", "advisory")}
	requireFinds(t, rulesOf("args.cents + plan.earlier > 5"), tools, "", "")
	requireFinds(t, rulesOf("args.earlier > 5"), tools, policy.Mistyped, "undefined field")
	requireFinds(t, "tools: [{match: refund_apply}]", tools, policy.Unmatched, `did you mean "refund"?`)
	requireFinds(t, "tools: [{match: request_approval}]", tools, policy.Unmatched, "the model names its action")
}
