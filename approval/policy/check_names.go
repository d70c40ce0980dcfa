package policy

import (
	"slices"
	"strings"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/glob"
	"github.com/planapply/planapply/internal/policyfile"
)

// checkNames finds the names and globs that can have no effect.
func (c *checker) checkNames() {
	earlier := slices.Clone(c.hide)
	for _, e := range c.entries {
		for _, n := range e.match {
			if !c.reportCovered(n, earlier) && c.hasServer {
				c.checkMatch(e, n)
			}
		}
		earlier = append(earlier, e.match...)
	}
	for _, n := range c.pass {
		if !c.reportCovered(n, earlier) && c.hasServer {
			c.checkPass(n)
		}
	}
	if !c.hasServer {
		return
	}
	for _, n := range c.hide {
		c.checkHide(n)
	}
	for _, n := range c.originTools {
		c.toolsNamed(n)
	}
	for _, b := range c.budgets {
		c.checkBudget(b)
	}
}

// reportCovered reports n if one of the names that take precedence matches all that it does.
func (c *checker) reportCovered(n name, precedent []name) bool {
	for _, other := range precedent {
		// A ? matches the character *, but not all that it stands for.
		inconclusive := strings.Contains(other.text, "?") && strings.Contains(n.text, "*")
		if !inconclusive && glob.Match(other.text, n.text) {
			c.report(n.at, Unreachable, "%q has no effect here, since %q on line %d takes precedence", n.text, other.text, other.at.Line)
			return true
		}
	}
	return false
}

func (c *checker) checkMatch(e *entry, n name) {
	matched := c.actionsNamed(n)
	if len(matched) > 0 && !slices.ContainsFunc(matched, func(t tool) bool { return c.governs(e, t) }) {
		c.report(n.at, Unreachable, "every tool that %q matches is hidden or has an earlier entry", n.text)
	}
}

// governs reports whether the calls of a tool come under an entry.
func (c *checker) governs(e *entry, t tool) bool {
	return t.action != "" && !c.file.Hides(t.action) && c.file.Entry(t.action) == e.plain
}

func (c *checker) checkPass(n name) {
	matched := c.toolsNamed(n)
	passes := func(t tool) bool { return !c.file.Hides(t.name) && c.file.Passes(t.name, t.dangerous) }
	if len(matched) > 0 && !slices.ContainsFunc(matched, passes) {
		c.report(n.at, Unreachable, "%q passes nothing: each tool that it matches, such as %s, is hidden, has an entry, or is dangerous and needs its exact name",
			n.text, matched[0].name)
	}
}

func (c *checker) checkHide(n name) {
	var names []string
	for _, t := range c.tools {
		if glob.Match(n.text, t.name) || t.action != "" && glob.Match(n.text, t.action) {
			return
		}
		names = append(names, t.name)
	}
	// A server with a gate may follow this file already, and then does not list what it hides.
	hint := didYouMean(n.text, names)
	if hint != "" || !slices.ContainsFunc(c.tools, func(t tool) bool { return t.gate != "" }) {
		c.report(n.at, Unmatched, "%q matches no tool%s", n.text, hint)
	}
}

func (c *checker) checkBudget(b budget) {
	if b.Tools == "" {
		// Only the code of a server with a gate can give amounts that the file does not.
		hasCode := slices.ContainsFunc(c.tools, func(t tool) bool { return t.gate != "" })
		if units := unitsOf(c.entries...); !hasCode && !slices.Contains(units, b.Unit) {
			c.report(b.at, Unmatched, "no entry has an amount in %q, so this budget limits nothing%s", b.Unit, didYouMean(b.Unit, units))
		}
		return
	}
	for _, t := range c.actionsNamed(name{text: b.Tools, at: b.at}) {
		if t.gate != "" || c.file.Hides(t.name) {
			continue
		}
		e := c.entryOf(t.action)
		switch {
		case e == nil && c.file.Passes(t.name, t.dangerous):
			c.report(b.at, Unreachable, "%s passes the gate, so this budget does not count its calls", t.name)
		case !slices.Contains(unitsOf(e), b.Unit):
			c.report(b.at, Mistyped, "%s has no amount in %q, so this budget would refuse its calls%s", t.name, b.Unit, didYouMean(b.Unit, unitsOf(e)))
		}
	}
}

// entryOf returns the entry of an action, or nil.
func (d *document) entryOf(action string) *entry {
	if plain := d.file.Entry(action); plain != nil {
		return plain.Expressions.(*entry)
	}
	return nil
}

// unitsOf returns the units that the calls of some entries have. An entry may be nil.
func unitsOf(entries ...*entry) []string {
	units := []string{approval.Calls}
	for _, e := range entries {
		if e == nil {
			continue
		}
		for _, amount := range e.amounts {
			units = append(units, amount.name)
		}
	}
	return units
}

// toolsNamed returns the tools that n matches, and reports n if there are none.
func (c *checker) toolsNamed(n name) []tool {
	var matched []tool
	var names []string
	for _, t := range c.tools {
		names = append(names, t.name)
		if glob.Match(n.text, t.name) {
			matched = append(matched, t)
		}
	}
	if matched == nil {
		c.report(n.at, Unmatched, "%q matches no tool%s", n.text, didYouMean(n.text, names))
	}
	return matched
}

// actionsNamed returns the tools whose action n matches, and reports n if there are none.
func (c *checker) actionsNamed(n name) []tool {
	var matched []tool
	var actions []string
	for _, t := range c.tools {
		if t.action == "" {
			continue
		}
		actions = append(actions, t.action)
		if glob.Match(n.text, t.action) {
			matched = append(matched, t)
		}
	}
	if matched != nil {
		return matched
	}
	other, isTool := findTool(c.tools, func(t tool) bool { return glob.Match(n.text, t.name) })
	switch {
	case isTool && other.gate == gateAdvisory:
		c.report(n.at, Unmatched, "nothing can match %s, since the model names its action", other.name)
	case isTool:
		c.report(n.at, Unmatched, "%s is half of a pair, which goes by its action's name%s", other.name, didYouMean(other.name, actions))
	case slices.ContainsFunc(c.tools, tool.renamedPair) && !policyfile.IsGlob(n.text) && didYouMean(n.text, actions) == "":
		// It may be the action of that pair.
	default:
		c.report(n.at, Unmatched, "%q matches no tool%s", n.text, didYouMean(n.text, actions))
	}
	return nil
}
