package policy

import (
	"slices"

	"github.com/planapply/planapply/approval/policy/internal/expr"
	"github.com/planapply/planapply/approval/policy/internal/yamldoc"
)

// checkEntry checks an entry's expressions, for each tool that comes under it.
func (c *checker) checkEntry(e *entry) {
	var governed []tool
	for _, t := range c.tools {
		if c.governs(e, t) {
			governed = append(governed, t)
		}
	}
	c.checkReach(e, governed)
	if governed == nil {
		return
	}
	// A mistake that several tools share is reported for the first.
	seen := map[yamldoc.Position]bool{}
	var declared []*expr.Scope
	for _, t := range governed {
		for _, p := range e.typedFor(t.argsSchema, t.planSchema).findProblems() {
			if at := (yamldoc.Position{Line: p.Line, Column: p.Column}); !seen[at] {
				seen[at] = true
				c.report(at, p.Kind, "for %s, %s", t.action, p.Message)
			}
		}
		if scope, err := expr.NewScope(t.argsSchema, t.planSchema, nil); err == nil {
			declared = append(declared, scope)
			c.checkPreview(e, t, scope)
		}
	}
	c.checkFieldsExist(e, declared)
}

// findProblems returns what is wrong with an entry's expressions under one tool's schemas.
func (t *typedEntry) findProblems() []Problem {
	problems := slices.Clone(t.problems)
	// failedBefore holds the conditions that are false whenever an expression of a rule runs.
	failedBefore := map[*expression][]*expr.Program{}
	var conditions []*expr.Program
	for _, r := range t.entry.rules {
		failedBefore[r.when] = slices.Clone(conditions)
		failedBefore[r.typing] = slices.Clone(conditions)
		if program := t.programs[r.when]; program != nil {
			conditions = append(conditions, program)
		}
	}
	for x, program := range t.programs {
		for _, mistake := range program.UnguardedFields(failedBefore[x], t.programs[t.entry.conditionOf(x)]) {
			problems = append(problems, t.entry.problemIn(x, MissingHas, mistake))
		}
		for _, mistake := range program.ImpossibleChoices() {
			problems = append(problems, t.entry.problemIn(x, Unmatched, mistake))
		}
	}
	return problems
}

// conditionOf returns the condition of the rule whose phrase is x, or nil.
func (e *entry) conditionOf(x *expression) *expression {
	for _, r := range e.rules {
		if r.typing == x {
			return r.when
		}
	}
	return nil
}

// checkReach finds the rules that no call can reach.
func (c *checker) checkReach(e *entry, governed []tool) {
	// Types tell more, such as that no integer lies between 100 and 101.
	typed := e.typedFor(nil, nil)
	if len(governed) == 1 {
		if t := e.typedFor(governed[0].argsSchema, governed[0].planSchema); t.err == nil {
			typed = t
		}
	}
	var earlier []*expr.Program
	for _, r := range e.rules {
		condition := typed.programs[r.when]
		switch {
		case !expr.Reachable(condition, nil):
			c.report(r.at, Unreachable, "rule %q can never hold", r.verdict.Rule)
		case !expr.Reachable(condition, earlier):
			c.report(r.at, Unreachable, "rule %q cannot be reached: whenever it holds, so does a rule above it", r.verdict.Rule)
		}
		earlier = append(earlier, condition)
	}
}

// checkFieldsExist finds the fields that an entry names and none of its tools has.
func (c *checker) checkFieldsExist(e *entry, declared []*expr.Scope) {
	for _, secret := range e.secrets {
		if !slices.ContainsFunc(declared, func(s *expr.Scope) bool { return s.DeclaresAnywhere(secret.text) }) {
			c.report(secret.at, Unmatched, "there is no field %q to mask%s", secret.text, didYouMean(secret.text, fieldNames(declared, expr.Args)))
		}
	}
	if e.sharedOptionalFields() == nil {
		return // Then the type checker has found them.
	}
	for _, x := range e.expressions {
		for _, f := range x.untyped.TestedFields() {
			if !slices.ContainsFunc(declared, func(s *expr.Scope) bool { return s.Has(f) }) {
				c.report(x.written.Position(), Unmatched, "%s: none of the entry's tools has %s.%s%s",
					x.label, f.Variable, f.Name, didYouMean(f.Name, fieldNames(declared, f.Variable)))
			}
		}
	}
}

func fieldNames(scopes []*expr.Scope, variable string) []string {
	var names []string
	for _, s := range scopes {
		names = append(names, s.FieldNames(variable)...)
	}
	return names
}

// checkPreview finds a preview that could cause an effect, or that cannot be made.
func (c *checker) checkPreview(e *entry, t tool, scope *expr.Scope) {
	preview := e.plain.Preview
	if preview == nil {
		return
	}
	for argument, value := range preview.Set {
		if err := scope.CheckArgument(argument, value); err != nil {
			c.report(e.previewAt, Mistyped, "this preview could run %s for real: %v", t.name, err)
		}
	}
	if preview.Tool == "" {
		return
	}
	reader, exists := findTool(c.tools, func(other tool) bool { return other.name == preview.Tool })
	if !exists {
		var names []string
		for _, other := range c.tools {
			names = append(names, other.name)
		}
		c.report(e.previewAt, Unmatched, "there is no tool %q to preview with%s", preview.Tool, didYouMean(preview.Tool, names))
		return
	}
	passesByDefault := reader.readOnly && !reader.dangerous && c.file.Entry(reader.name) == nil
	if c.file.Hides(reader.name) || !passesByDefault && !c.file.Passes(reader.name, reader.dangerous) {
		c.report(e.previewAt, Mistyped, "a preview needs a tool that passes, and %s does not", reader.name)
	}
	readerScope, err := expr.NewScope(reader.argsSchema, nil, nil)
	for _, argument := range e.previewArgs {
		if err == nil && !readerScope.Has(expr.Field{Variable: expr.Args, Name: argument.name}) {
			c.report(argument.written.Position(), Unmatched, "%s has no argument %q%s",
				reader.name, argument.name, didYouMean(argument.name, readerScope.FieldNames(expr.Args)))
		}
	}
}
