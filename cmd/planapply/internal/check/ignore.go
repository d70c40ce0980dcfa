package check

import (
	"slices"
	"strings"

	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/internal/glob"
	"github.com/planapply/planapply/toolcheck"
)

// An exemption is one value of --ignore: globs for a rule and a tool.
type exemption struct {
	text string // as it was typed
	rule string
	tool string
}

func parseExemptions(values []string) ([]exemption, error) {
	var exemptions []exemption
	for _, value := range values {
		rule, tool, hasTool := strings.Cut(value, ":")
		if !hasTool {
			tool = "*"
		}
		e := exemption{text: value, rule: strings.TrimSpace(rule), tool: strings.TrimSpace(tool)}
		if e.rule == "" || e.tool == "" {
			return nil, cli.Usagef("--ignore takes RULE or RULE:TOOL, such as ungated:send_email, and not %q", value)
		}
		exemptions = append(exemptions, e)
	}
	return exemptions, nil
}

func (e exemption) covers(f toolcheck.Finding) bool {
	return glob.Match(e.rule, f.Rule) && glob.Match(e.tool, f.Tool)
}

// exempt returns the findings that no exemption covers, and the exemptions that
// cover none, which are mistyped or have outlived their finding.
func exempt(findings []toolcheck.Finding, exemptions []exemption) (kept []toolcheck.Finding, unused []exemption) {
	kept = slices.Clone(findings)
	for _, e := range exemptions {
		if !slices.ContainsFunc(findings, e.covers) {
			unused = append(unused, e)
		}
		kept = slices.DeleteFunc(kept, e.covers)
	}
	return kept, unused
}
