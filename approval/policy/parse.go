package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/policy/internal/expr"
	"github.com/planapply/planapply/approval/policy/internal/yamldoc"
	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/internal/safetext"
)

// A document is one version of a file: what gates follow, and where each part
// of that was written.
type document struct {
	name string
	text string
	file *policyfile.File
	// saysSomething means that it has more than a version and a mode.
	saysSomething bool

	pass    []name
	hide    []name
	entries []*entry
	budgets []budget
	// originTools are the names of tools under origins.
	originTools []name
	tests       []test
}

// A name is a name or a glob, and where it was written.
type name struct {
	text string
	at   yamldoc.Position
}

type budget struct {
	policyfile.Budget
	at yamldoc.Position
}

// A keySet holds the keys of one kind of mapping. policy.schema.json has the same.
type keySet struct {
	required []string
	optional []string
}

func (k keySet) of(v yamldoc.Value) map[string]yamldoc.Value { return v.Fields(k.required, k.optional) }

var (
	sections    = []string{"pass", "hide", "pin", "tools", "budgets", "origins"}
	fileKeys    = keySet{[]string{"version"}, slices.Concat([]string{"mode"}, sections, []string{"tests"})}
	budgetKeys  = keySet{[]string{"unit", "limit", "window"}, []string{"per", "tools", "tenants"}}
	originsKeys = keySet{[]string{"from"}, []string{"except", "trusted", "window"}}
)

// Bounds that the engine also has.
const (
	maxAmount     = 1<<53 - 1
	maxUnits      = 32
	maxUnitLength = 64
	maxNameLength = 200
)

// A parser reads one document. The values that it reads collect the mistakes.
type parser struct {
	*document
	// untyped is the scope of a tool about which nothing is known.
	untyped *expr.Scope
}

// parse returns the document of a file's text, or its problems.
func parse(fileName, text string) (*document, []Problem) {
	untyped, err := expr.NewScope(nil, nil, nil)
	if err != nil {
		return nil, []Problem{newProblem(fileName, yamldoc.Position{Line: 1, Column: 1}, Invalid, err.Error())}
	}
	yaml, root := yamldoc.Parse(text)
	digest := sha256.Sum256([]byte(text))
	file := &policyfile.File{Digest: hex.EncodeToString(digest[:])}
	p := parser{document: &document{name: fileName, text: text, file: file}, untyped: untyped}
	p.readFile(root)
	if len(yaml.Problems) == 0 {
		return p.document, nil
	}
	var problems []Problem
	for _, problem := range yaml.Problems {
		problems = append(problems, newProblem(fileName, problem.Position, Invalid, problem.Message))
	}
	return nil, inOrder(problems)
}

func (p *parser) readFile(root yamldoc.Value) {
	fields := fileKeys.of(root)
	if version := fields["version"].Int(1, maxAmount); version > 1 {
		fields["version"].Fail("this release reads only version 1, and the file has version %d", version)
	}
	p.saysSomething = slices.ContainsFunc(sections, func(key string) bool { return fields[key].Exists() })
	p.file.Observe = fields["mode"].OneOf("enforce", "observe") == "observe"
	p.file.Pin = fields["pin"].Bool()
	p.pass = readToolNames(fields["pass"])
	p.file.Pass = texts(p.pass)
	p.hide = readToolNames(fields["hide"])
	p.file.Hide = texts(p.hide)
	for _, item := range fields["tools"].List("an entry of tools") {
		e := p.readEntry(item)
		p.entries = append(p.entries, e)
		p.file.Entries = append(p.file.Entries, e.plain)
	}
	for _, item := range fields["budgets"].List("a budget") {
		p.readBudget(item)
	}
	if fields["origins"].Exists() {
		p.readOrigins(fields["origins"])
	}
	for _, item := range fields["tests"].List("a test") {
		p.tests = append(p.tests, readTest(item))
	}
}

func (p *parser) readBudget(v yamldoc.Value) {
	fields := budgetKeys.of(v)
	b := policyfile.Budget{
		Unit:   readLabel(fields["unit"], maxUnitLength),
		Limit:  fields["limit"].Int(0, maxAmount),
		Window: fields["window"].Duration(),
		Per:    string(approval.PerPrincipal),
	}
	if fields["per"].Exists() {
		b.Per = fields["per"].OneOf(string(approval.PerPrincipal), string(approval.PerTenant), string(approval.PerServer))
	}
	switch tools := readToolNames(fields["tools"]); {
	case len(tools) == 1 && tools[0].text != "*":
		b.Tools = tools[0].text
	case len(tools) != 1 && fields["tools"].Exists():
		fields["tools"].Fail("a budget's tools is one name or glob; without the key, it counts every tool that has the unit")
	}
	for _, tenant := range fields["tenants"].Members() {
		if b.Per == string(approval.PerServer) {
			tenant.Key.Fail("tenants share a budget that is per server, so none can have a limit of its own")
		}
		if b.Tenants == nil {
			b.Tenants = map[string]int64{}
		}
		b.Tenants[tenant.Name] = tenant.Value.Int(0, maxAmount)
	}
	for _, other := range p.budgets {
		if other.Unit == b.Unit && other.Window == b.Window && other.Per == b.Per && strings.EqualFold(other.Tools, b.Tools) {
			v.Fail("this budget counts the same thing as the one on line %d", other.at.Line)
			return
		}
	}
	p.budgets = append(p.budgets, budget{Budget: b, at: v.Position()})
	p.file.Budgets = append(p.file.Budgets, b)
}

func (p *parser) readOrigins(v yamldoc.Value) {
	fields := originsKeys.of(v)
	trusted := readToolNames(fields["trusted"])
	origins := &policyfile.Origins{
		Except:  texts(readFieldNames(fields["except"])),
		Trusted: texts(trusted),
		Window:  fields["window"].Duration(),
	}
	p.originTools = trusted
	for _, item := range nonEmpty(fields["from"], "a tool or a resource") {
		if resourceURI.MatchString(item.Text()) {
			origins.From = append(origins.From, readLabel(item, maxMessage))
			continue
		}
		tool := readToolName(item)
		p.originTools = append(p.originTools, tool)
		origins.From = append(origins.From, tool.text)
	}
	p.file.Origins = origins
}

var (
	// toolName refuses what is likely a slip, such as a missing comma or a
	// curly quote, since a name that matches nothing leaves a tool unguarded.
	toolName    = regexp.MustCompile(`^[\pL\pN_.:/*?-]+$`)
	resourceURI = regexp.MustCompile(`^[A-Za-z*][A-Za-z0-9+.*-]*:\S+$`)
)

func readToolNames(v yamldoc.Value) []name {
	var names []name
	for _, item := range v.OneOrList("a tool's name") {
		names = append(names, readToolName(item))
	}
	return names
}

func readToolName(v yamldoc.Value) name {
	text := v.Text()
	switch {
	case text == "":
	case !toolName.MatchString(text) || len(text) > maxNameLength:
		v.Fail("%+.60q is not a tool's name or a glob with * and ?; write several as [one, two]", text)
	case strings.Trim(text, ".*") == "" && strings.Contains(text, "."):
		v.Fail("patterns are globs, in which '*' alone matches everything")
	}
	return name{text: text, at: v.Position()}
}

func readFieldNames(v yamldoc.Value) []name {
	var names []name
	for _, item := range v.OneOrList("a field's name") {
		text := readLabel(item, maxNameLength)
		if strings.ContainsAny(text, ",*") || strings.HasPrefix(text, expr.Args+".") {
			item.Fail("%.60q is not a field's own name, such as password; write several as [one, two]", text)
		}
		names = append(names, name{text: text, at: item.Position()})
	}
	return names
}

// nonEmpty returns the items of a list that must have some, if it is there.
func nonEmpty(v yamldoc.Value, itemName string) []yamldoc.Value {
	items := v.OneOrList(itemName)
	if items != nil && len(items) == 0 {
		v.Fail("this list needs %s", itemName)
	}
	return items
}

// readLabel returns text that is shown to people or compared exactly.
func readLabel(v yamldoc.Value, maxLength int) string {
	text := v.Text()
	if !safetext.IsLine(text, maxLength) || strings.TrimSpace(text) != text {
		v.Fail("%.60q must be one line of at most %d visible characters, with no space round it", text, maxLength)
	}
	return text
}

func texts(names []name) []string {
	var all []string
	for _, n := range names {
		all = append(all, n.text)
	}
	return all
}
