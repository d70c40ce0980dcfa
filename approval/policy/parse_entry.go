package policy

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/policy/internal/expr"
	"github.com/planapply/planapply/approval/policy/internal/yamldoc"
	"github.com/planapply/planapply/internal/policyfile"
)

var (
	entryKeys   = keySet{[]string{"match"}, []string{"summary", "amounts", "resource", "key", "once", "secrets", "preview", "rules"}}
	ruleKeys    = keySet{[]string{"then"}, []string{"name", "when", "reason", "reviewers", "typing"}}
	previewKeys = keySet{nil, []string{"set", "tool", "args"}}
)

const maxReviewers = 100

// An entryParser reads one item of tools.
type entryParser struct {
	*parser
	entry *entry
	// forImpact and forRules are the variables that those expressions may read.
	forImpact []string
	forRules  []string
}

func (p *parser) readEntry(v yamldoc.Value) *entry {
	fields := entryKeys.of(v)
	e := &entry{fileName: p.name, secrets: readFieldNames(fields["secrets"])}
	for _, item := range nonEmpty(fields["match"], "a tool's name") {
		e.match = append(e.match, readToolName(item))
	}
	e.plain = &policyfile.Entry{Match: texts(e.match), Once: fields["once"].Duration(), Secrets: texts(e.secrets), Expressions: e}

	// Amounts and risk follow from the impact, so it cannot depend on them.
	ep := entryParser{parser: p, entry: e, forImpact: []string{expr.Args, expr.Plan, expr.Caller}, forRules: expr.Variables}
	if fields["preview"].Exists() {
		// A call is judged before it is previewed, when it has no plan yet.
		ep.forImpact = withoutPlan(ep.forImpact)
		ep.forRules = withoutPlan(ep.forRules)
		ep.readPreview(fields["preview"])
	}
	ep.readImpact(fields)
	for _, item := range fields["rules"].List("a rule") {
		ep.readRule(item)
	}
	e.plain.HasRules = len(e.rules) > 0
	return e
}

func withoutPlan(variables []string) []string {
	return slices.DeleteFunc(slices.Clone(variables), func(variable string) bool { return variable == expr.Plan })
}

func (p *entryParser) readImpact(fields map[string]yamldoc.Value) {
	e := p.entry
	e.summary = p.readShown(fields["summary"], "summary", p.forImpact)
	e.resource = p.readShown(fields["resource"], "resource", p.forImpact)
	e.key = p.readShown(fields["key"], "key", p.forImpact)
	for i, amount := range fields["amounts"].Members() {
		unit := readLabel(amount.Key, maxUnitLength)
		if unit == approval.Calls {
			amount.Key.Fail("every call has one of the unit %q already", unit)
		}
		if i == maxUnits {
			amount.Key.Fail("an entry can have at most %d units", maxUnits)
		}
		value := p.readExpression(amount.Value, "the amount of "+unit, expr.Amount, p.forImpact)
		e.amounts = append(e.amounts, namedExpression{name: unit, expression: value})
	}
	e.plain.Describes = e.summary != nil || e.resource != nil || e.key != nil || e.amounts != nil
}

func (p *entryParser) readRule(v yamldoc.Value) {
	fields := ruleKeys.of(v)
	r := rule{at: v.Position()}
	r.verdict.Decision = policyfile.Decision(fields["then"].OneOf(string(policyfile.Allow), string(policyfile.Ask), string(policyfile.Deny)))
	r.verdict.Reason = strings.Join(strings.Fields(fields["reason"].Text()), " ")
	r.verdict.Reviewers = readReviewers(fields["reviewers"])
	r.verdict.Rule = fmt.Sprintf("#%d", len(p.entry.rules)+1)
	if fields["name"].Exists() {
		r.verdict.Rule = readLabel(fields["name"], maxNameLength)
	}
	for _, other := range p.entry.rules {
		if other.verdict.Rule == r.verdict.Rule {
			v.Fail("the rule on line %d is also called %q, so events could not tell them apart", other.at.Line, r.verdict.Rule)
			break
		}
	}
	label := fmt.Sprintf("rule %q", r.verdict.Rule)
	r.when = p.readExpression(fields["when"], label, expr.Condition, p.forRules)
	if phrase := fields["typing"].Text(); plainWords.MatchString(phrase) {
		r.verdict.Phrase = readLabel(fields["typing"], maxNameLength)
	} else {
		r.typing = p.readShown(fields["typing"], "the phrase of "+label, p.forRules)
	}
	for _, key := range []string{"reviewers", "typing"} {
		if decision := r.verdict.Decision; fields[key].Exists() && decision != policyfile.Ask && decision != "" {
			fields[key].Fail("%s goes only with \"then: ask\"", key)
		}
	}
	p.entry.rules = append(p.entry.rules, r)
}

// plainWords tells a phrase from an expression. Nothing that it matches is an
// expression that gives a string.
var plainWords = regexp.MustCompile(`^[\pL\pN _-]+$`)

// readReviewers takes counts by role, or one count of reviewers with any role.
func readReviewers(v yamldoc.Value) []policyfile.Quorum {
	if !v.Exists() {
		return nil
	}
	if !v.IsMapping() {
		return []policyfile.Quorum{{Count: int(v.Int(1, maxReviewers))}}
	}
	var quorums []policyfile.Quorum
	for _, role := range v.Members() {
		quorums = append(quorums, policyfile.Quorum{Role: readLabel(role.Key, maxNameLength), Count: int(role.Value.Int(1, maxReviewers))})
	}
	if quorums == nil {
		v.Fail("reviewers needs a role and a count, such as {finance: 2}")
	}
	return quorums
}

func (p *entryParser) readPreview(v yamldoc.Value) {
	fields := previewKeys.of(v)
	p.entry.previewAt = v.Position()
	preview := &policyfile.Preview{Position: fmt.Sprintf("%s:%d:%d", p.name, v.Position().Line, v.Position().Column)}
	p.entry.plain.Preview = preview
	for _, argument := range fields["set"].Members() {
		if preview.Set == nil {
			preview.Set = map[string]json.RawMessage{}
		}
		preview.Set[argument.Name] = argument.Value.JSON()
	}
	if fields["tool"].Exists() {
		preview.Tool = readToolName(fields["tool"]).text
	}
	for _, argument := range fields["args"].Members() {
		value := p.readExpression(argument.Value, "the preview's "+argument.Name, expr.JSON, p.forImpact)
		p.entry.previewArgs = append(p.entry.previewArgs, namedExpression{name: argument.Name, expression: value})
	}

	// With nothing set, the preview would be the call itself.
	bySet := preview.Set != nil && !fields["tool"].Exists() && !fields["args"].Exists()
	byTool := fields["tool"].Exists() && !fields["set"].Exists()
	switch {
	case policyfile.IsGlob(preview.Tool):
		fields["tool"].Fail("a preview's tool is one exact name")
	case v.IsMapping() && !bySet && !byTool:
		v.Fail("a preview has either set, with at least one argument, or tool and its args")
	}
}

// readShown returns an expression whose result people see, or that is stored in clear.
func (p *entryParser) readShown(v yamldoc.Value, label string, variables []string) *expression {
	x := p.readExpression(v, label, expr.Text, variables)
	for _, secret := range p.entry.secrets {
		if x != nil && x.untyped.ReadsField(secret.text) {
			v.Fail("%s would show the secret %s", label, secret.text)
		}
	}
	return x
}

// readExpression returns nil if v is not there or does not compile.
func (p *entryParser) readExpression(v yamldoc.Value, label string, want expr.Result, variables []string) *expression {
	source := v.Text()
	if source == "" {
		return nil
	}
	x := &expression{source: source, label: label, written: v, want: want, variables: variables}
	var mistake *expr.Mistake
	if x.untyped, mistake = p.untyped.Compile(source, want, variables); mistake != nil {
		v.FailIn(mistake.Line, mistake.Column, "%s: %s", label, mistake.Message)
		return nil
	}
	p.entry.expressions = append(p.entry.expressions, x)
	return x
}
