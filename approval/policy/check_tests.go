package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/planapply/planapply/approval/policy/internal/yamldoc"
	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/internal/schema"
	"github.com/planapply/planapply/risk"
)

var (
	testKeys   = keySet{[]string{"tool", "expect"}, []string{"name", "args", "plan", "amounts", "risk", "caller", "untrusted", "rule"}}
	callerKeys = keySet{nil, []string{"id", "tenant", "roles", "scopes"}}
)

// expectError is what a test expects of a call that is refused because an expression fails.
const expectError policyfile.Decision = "error"

// A test is one item of the file's tests.
type test struct {
	at    yamldoc.Position
	label string
	// call has only what the test gives. Its risk is at most a level.
	call   policyfile.Call
	expect policyfile.Decision
	// rule is empty if any rule may give the verdict.
	rule string
}

func readTest(v yamldoc.Value) test {
	fields := testKeys.of(v)
	t := test{at: v.Position(), rule: fields["rule"].Text()}
	t.expect = policyfile.Decision(fields["expect"].OneOf(string(policyfile.Allow), string(policyfile.Ask), string(policyfile.Deny), string(expectError)))
	t.call = policyfile.Call{
		Tool:      readLabel(fields["tool"], maxNameLength),
		Args:      fields["args"].JSON(),
		Plan:      fields["plan"].JSON(),
		Amounts:   map[string]int64{},
		Untrusted: fields["untrusted"].Bool(),
	}
	t.label = "the test of " + t.call.Tool
	if fields["name"].Exists() {
		t.label = fmt.Sprintf("test %q", fields["name"].Text())
	}
	for _, amount := range fields["amounts"].Members() {
		t.call.Amounts[amount.Name] = amount.Value.Int(0, maxAmount)
	}
	if level := fields["risk"].OneOf("low", "medium", "high", "critical"); level != "" {
		_ = t.call.Risk.Level.UnmarshalText([]byte(level)) // It takes each of those.
	}
	caller := callerKeys.of(fields["caller"])
	t.call.Caller = policyfile.Caller{ID: cmp.Or(caller["id"].Text(), "test"), Tenant: caller["tenant"].Text()}
	for _, role := range caller["roles"].OneOrList("a role") {
		t.call.Caller.Roles = append(t.call.Caller.Roles, role.Text())
	}
	for _, scope := range caller["scopes"].OneOrList("a scope") {
		t.call.Caller.Scopes = append(t.call.Caller.Scopes, scope.Text())
	}
	return t
}

// runTest judges a test's call as the file would under enforce, with no hook in the code.
func (c *checker) runTest(t test) {
	byName := risk.Assess(t.call.Tool, risk.Facts{}, c.words)
	target, listed := findTool(c.tools, func(candidate tool) bool { return candidate.action == t.call.Tool })
	if !listed {
		target = tool{name: t.call.Tool, dangerous: byName.Level >= risk.High}
	}
	if c.hasServer && !listed && !c.file.Hides(target.name) {
		c.actionsNamed(name{text: target.name, at: t.at})
	}

	var verdict policyfile.Verdict
	var why string
	switch e := c.entryOf(t.call.Tool); {
	case c.file.Hides(t.call.Tool):
		verdict.Decision = policyfile.Deny
		why = "the tool is hidden"
	case e != nil:
		byName.Level = cmp.Or(t.call.Risk.Level, byName.Level)
		t.call.Risk = byName
		verdict, why = e.judgeTest(t.call, target)
	case c.file.Passes(target.name, target.dangerous):
		verdict.Decision = policyfile.Allow
		why = "the tool passes"
	case c.file.Passes(target.name, false):
		verdict.Decision = policyfile.Ask
		why = "a glob in pass skips a dangerous tool"
	default:
		// Its fate depends on the server, and the name may well be a slip.
		c.report(t.at, TestFailed, "%s expects %s, but nothing in the file matches that tool%s", t.label, t.expect, didYouMean(t.call.Tool, c.allNames()))
		return
	}
	if verdict.Decision != t.expect || t.rule != "" && verdict.Rule != t.rule {
		want := string(t.expect)
		if t.rule != "" {
			want += fmt.Sprintf(" by rule %q", t.rule)
		}
		c.report(t.at, TestFailed, "%s expects %s, and gets %s: %s", t.label, want, verdict.Decision, why)
	}
}

// judgeTest returns the entry's verdict on a test's call, and how it came about.
func (e *entry) judgeTest(call policyfile.Call, target tool) (verdict policyfile.Verdict, why string) {
	call.ArgsSchema = target.argsSchema
	call.PlanSchema = target.planSchema
	if call.Args == nil {
		call.Args = []byte("{}")
	} else if input, err := schema.From(target.argsSchema); target.argsSchema != nil && err == nil {
		// As on a server, this also fills in the defaults.
		if call.Args, err = input.Accept(call.Args); err != nil {
			return policyfile.Verdict{Decision: expectError}, "its args do not fit the tool's schema: " + err.Error()
		}
	}
	if call.Plan == nil {
		call.Plan = call.Args
	}
	verdict, err := e.describeAndJudge(call)
	if problem, ok := errors.AsType[Problem](err); ok {
		return policyfile.Verdict{Decision: expectError}, fmt.Sprintf("on line %d, %s", problem.Line, problem.Message)
	}
	switch {
	case err != nil:
		return policyfile.Verdict{Decision: expectError}, err.Error()
	case verdict.Decision == "":
		return policyfile.Verdict{Decision: policyfile.Ask}, "its entry has no rules"
	case verdict.Rule == "":
		return verdict, "no rule holds"
	case verdict.Decision == policyfile.Allow && call.Untrusted:
		verdict.Decision = policyfile.Ask
		return verdict, fmt.Sprintf("rule %q allows it, but an untrusted value needs a person", verdict.Rule)
	}
	return verdict, fmt.Sprintf("rule %q holds", verdict.Rule)
}

// describeAndJudge judges a call whose amounts are those that the code gave.
func (e *entry) describeAndJudge(call policyfile.Call) (policyfile.Verdict, error) {
	impact, err := e.Describe(call)
	if err != nil {
		return policyfile.Verdict{}, err
	}
	if impact.Amounts != nil {
		maps.Copy(impact.Amounts, call.Amounts)
		call.Amounts = impact.Amounts
	}
	return e.Judge(call)
}

func (d *document) allNames() []string {
	var names []string
	for _, e := range d.entries {
		names = append(names, e.plain.Match...)
	}
	return slices.Concat(names, d.file.Pass, d.file.Hide)
}
