package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/risk"
)

const fails policyfile.Decision = "fails"

// judge returns the decision on a call by a rule that allows when condition holds.
func judge(t *testing.T, match, condition string, call policyfile.Call) policyfile.Decision {
	t.Helper()
	f := parse(t, fmt.Sprintf("version: 1\ntools: [{match: %q, rules: [{when: %q, then: allow}]}]", match, condition))
	verdict, err := f.Entry("refund").Judge(call)
	if err != nil {
		require.Zero(t, verdict)
		require.Contains(t, err.Error(), "policy.yaml:2:")
		return fails
	}
	return verdict.Decision
}

func TestValuesAreExactWithOrWithoutASchema(t *testing.T) {
	const allow, ask = policyfile.Allow, policyfile.Ask
	for _, tc := range []struct {
		condition, args string
		want            policyfile.Decision
	}{
		{"args.cents <= 500", `{"cents": 500}`, allow},
		{"args.cents <= 500", `{"cents": 501}`, ask},
		{"args.cents <= 500", `{"cents": 5.0e2}`, allow},
		{"args.cents == 500", `{"cents": 500.0}`, allow},
		{"args.cents <= 9007199254740992", `{"cents": 9007199254740993}`, ask},
		{"args.rate <= 1", `{"rate": 1.5}`, ask},
		{"args.rate <= 1.5", `{"rate": 1}`, allow},
		{"args.cents in [1, 500]", `{"cents": 500}`, allow},
		{"args.to.all(p, p.mail.lowerAscii().endsWith('@example.com'))", `{"to": [{"mail": "a@Example.com"}]}`, allow},
		{"args.to[0].boss.boss.mail == 'c'", `{"to": [{"boss": {"boss": {"mail": "c"}}}]}`, allow},
		{"!has(args.memo)", `{"memo": null}`, allow},
		{"args.?memo.orValue('') == ''", `{}`, allow},
		{"args.cents <= 500", `{"cents": 1, "rate": 1e999}`, allow},

		// A value of the wrong type, a missing field and an overflow never allow.
		{"args.cents <= 500", `{"cents": "500"}`, fails},
		{"args.cents != 500", `{"cents": "500"}`, fails},
		{"!(args.cents == 500)", `{"cents": "500"}`, fails},
		{"!(args.cents in [500])", `{"cents": "500"}`, fails},
		{"!(args.cents in {500: true})", `{"cents": "500"}`, fails},
		{"args.extra != 500", `{"extra": "500"}`, fails},
		{"args.extra != true", `{"extra": "true"}`, fails},
		{"args.extra != [500]", `{"extra": ["500"]}`, fails},
		{"args.extra != {'a': 500}", `{"extra": {"a": "500"}}`, fails},
		{"args.extra.all(n, n != 500)", `{"extra": [null]}`, fails},
		{"!(500 in args.extra)", `{"extra": [1, "500"]}`, fails},
		{"args.extra", `{"extra": "true"}`, fails},
		{"args.cents <= 500", `{}`, fails},
		{"args.cents != 500", `{"cents": null}`, fails},
		{"args.cents <= 500", `[]`, fails},
		{"args.cents <= 500", `{"cents": 18446744073709551617}`, fails},
		{"args.cents <= 500", `{"cents": -9223372036854775809}`, fails},
		{"args.rate <= 500", `{"rate": -1e999}`, fails},
		{"args.cents * 4 <= 500", `{"cents": 4611686018427387904}`, fails},
		{"args.cents + 1 <= 500", `{"cents": 9223372036854775807}`, fails},
		{"500 / args.cents < 1", `{"cents": 0}`, fails},
		{"amounts.cents <= 500", `{}`, fails},
	} {
		for _, schema := range []string{refundSchema, ""} {
			call := policyfile.Call{Args: []byte(tc.args), ArgsSchema: []byte(schema)}
			assert.Equal(t, tc.want, judge(t, "refund", tc.condition, call), "%s of %s, typed: %v", tc.condition, tc.args, schema != "")
		}
	}
}

func TestSchemaGivesTheTypes(t *testing.T) {
	typed := func(args string) policyfile.Call {
		return policyfile.Call{Args: []byte(args), ArgsSchema: []byte(refundSchema)}
	}
	assert.Equal(t, fails, judge(t, "refund", "args.cents <= 500", typed(`{"cents": 499.5}`)))
	assert.Equal(t, fails, judge(t, "refund", "!has(args.rate)", typed(`{"Rate": 9}`)), "a Go handler would read it")
	assert.Equal(t, fails, judge(t, "refund", "!has(args.froce)", typed(`{}`)), "a slip is not merely absent")
	assert.Equal(t, policyfile.Allow, judge(t, "*", "!has(args.force)", typed(`{}`)), "another tool may have it")
	assert.Equal(t, policyfile.Ask, judge(t, "*", "!has(args.force)", typed(`{"force": true}`)))
	assert.Equal(t, policyfile.Allow, judge(t, "refund", "args.rate * 2.0 == 4.0", typed(`{"rate": 2}`)))

	nilSlice := policyfile.Call{
		Plan:       []byte(`{"rows": null, "order-id": "a"}`),
		PlanSchema: []byte(`{"required": ["rows"], "properties": {"rows": {"type": "array"}, "order-id": {"type": "string"}}}`),
	}
	assert.Equal(t, policyfile.Allow, judge(t, "refund", "size(plan.rows) == 0 && plan.`order-id` == 'a'", nilSlice))
}

func TestEachVariableIsGiven(t *testing.T) {
	call := policyfile.Call{
		Args: []byte(`{"a": 1}`), Plan: []byte(`{"b": 2}`), Amounts: map[string]int64{"c": 3}, Untrusted: true,
		Risk:   risk.Assessment{Level: risk.High, Category: risk.Payment, Reasons: []string{"money"}},
		Caller: policyfile.Caller{ID: "ana", Tenant: "acme", Roles: []string{"lead"}, Scopes: []string{"pay"}},
	}
	for _, condition := range []string{
		"args.a + plan.b == amounts.c", "untrusted", "'c' in amounts",
		"risk.level == 'high' && risk.category == 'payment' && risk.reasons == ['money']",
		"caller.id == 'ana' && caller.tenant == 'acme' && 'lead' in caller.roles && 'pay' in caller.scopes",
	} {
		assert.Equal(t, policyfile.Allow, judge(t, "refund", condition, call), condition)
	}
	assert.Equal(t, policyfile.Ask, judge(t, "refund", "'lead' in caller.roles || 'c' in amounts", policyfile.Call{}))
}

func TestCostIsBounded(t *testing.T) {
	call := policyfile.Call{Args: []byte(`{"n": [` + strings.Repeat("1,", 2000) + `1]}`)}
	assert.Equal(t, policyfile.Allow, judge(t, "refund", "args.n.all(a, a == 1)", call))
	assert.Equal(t, fails, judge(t, "refund", "args.n.all(a, args.n.all(b, args.n.all(c, a == c))) || true", call))
}

func TestAmountsAreWholeAndInRange(t *testing.T) {
	entry := parse(t, "version: 1\ntools: [{match: a, amounts: {n: args.n}, key: args.n}]").Entry("a")
	impact, err := entry.Describe(policyfile.Call{Args: []byte(`{"n": 7.0}`)})
	require.NoError(t, err)
	assert.Equal(t, policyfile.Impact{Key: "7", Amounts: map[string]int64{"n": 7}}, impact)
	for _, n := range []string{"7.5", "-1", `"7"`, "9007199254740992", "null"} {
		_, err := entry.Describe(policyfile.Call{Args: []byte(`{"n": ` + n + `}`)})
		assert.Error(t, err, n)
	}
}
