package policy

import (
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval/policy/internal/yamldoc"
	"github.com/planapply/planapply/internal/toollist"
	"github.com/planapply/planapply/risk"
)

// CheckOptions configure [Check].
type CheckOptions struct {
	// Tools are those of the server that the file is for, as package toolcheck
	// lists them. If it is nil, only what needs no server is checked.
	Tools []*mcp.Tool
	// Risk should be that of the gate.
	Risk *risk.Options
}

// A CheckReport is what [Check] found. For a file that is invalid it has only
// Problems.
type CheckReport struct {
	// Digest is what [File.Digest] would be.
	Digest string `json:"digest,omitempty"`
	// Observe means that the file's mode is observe.
	Observe bool `json:"observe"`
	// Entries counts those under tools, and Tests those that were run.
	Entries int `json:"entries"`
	Tests   int `json:"tests"`
	// Problems are in the order of the file.
	Problems []Problem `json:"problems"`
}

// Check reads a file as [Open] does, runs its tests, and looks for rules that
// cannot be reached. Given the server's tools, it also types each expression
// from the schemas, and looks for names that match nothing and optional fields
// that are used without has(). opts may be nil.
//
// The error is nil only if the file was read and has no problem.
func Check(path string, opts *CheckOptions) (CheckReport, error) {
	if opts == nil {
		opts = &CheckOptions{}
	}
	doc, problems, err := load(path)
	if err != nil {
		return CheckReport{Problems: problems}, err
	}
	c := checker{document: doc, tools: inspect(opts.Tools, opts.Risk), hasServer: opts.Tools != nil, words: opts.Risk, problems: []Problem{}}
	c.checkNames()
	for _, e := range doc.entries {
		c.checkEntry(e)
	}
	for _, t := range doc.tests {
		c.runTest(t)
	}
	report := CheckReport{
		Digest:   doc.file.Digest,
		Observe:  doc.file.Observe,
		Entries:  len(doc.entries),
		Tests:    len(doc.tests),
		Problems: inOrder(c.problems),
	}
	return report, joinProblems(report.Problems)
}

// A checker collects the problems of a valid document.
type checker struct {
	*document
	tools     []tool
	hasServer bool
	words     *risk.Options
	problems  []Problem
}

func (c *checker) report(at yamldoc.Position, kind ProblemKind, format string, args ...any) {
	c.problems = append(c.problems, newProblem(c.name, at, kind, fmt.Sprintf(format, args...)))
}

// didYouMean returns the end of a message about a name that is not among the others.
func didYouMean(name string, among []string) string {
	if nearest := toollist.Nearest(name, among); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}
