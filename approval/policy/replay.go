package policy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/gateparts"
	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/internal/schema"
)

// ReplayOptions configure [Replay].
type ReplayOptions struct {
	// Tools are the server's, as in [CheckOptions]. Without them each value has
	// the type that it is written in, and no schema's default is filled in.
	Tools []*mcp.Tool
	// Since leaves earlier requests out of the report. They still use budgets,
	// and can be repeated.
	Since time.Time
	// WithoutHooks judges as if each tool to which the file gives rules had no
	// RequiresApproval, for moving a policy from Go to the file.
	WithoutHooks bool
}

// A ReplayReport is what [Replay] found.
type ReplayReport struct {
	// Digest is what [File.Digest] would be.
	Digest   string `json:"digest"`
	Requests int    `json:"requests"`
	// PromptsAdded counts those that would need a person and did not, and
	// PromptsSaved those that did and would not.
	PromptsAdded int `json:"prompts_added"`
	PromptsSaved int `json:"prompts_saved"`
	// Refused counts those that would be refused and were not.
	Refused int `json:"refused"`
	// HeldByCode counts those that the file allows and the code does not.
	HeldByCode int `json:"held_by_code"`
	// Changes are oldest first.
	Changes []Change `json:"changes"`
}

// A Change is a request that the file would have judged otherwise, or for which
// it would have wanted more reviewers. Its text may come from a model: escape it
// for display.
type Change struct {
	RequestID string    `json:"request_id"`
	Time      time.Time `json:"time"`
	Tool      string    `json:"tool"`
	Summary   string    `json:"summary"`

	// Did is how the request was judged, and Would how it would have been.
	Did   approval.PolicyVerdict `json:"did"`
	Would approval.PolicyVerdict `json:"would"`
	// Reason names the rule, the budget or whatever else decides.
	Reason string `json:"reason"`
}

// Replay judges the stored requests in view as the file would have, had it been
// enforced in place of any other. It writes no request, and runs no hook: what
// the code said of each request then still holds, and so does a value's origin.
// opts may be nil.
//
// Calls that were refused outright, or were never gated, left no request.
func Replay(ctx context.Context, path string, view approval.View, opts *ReplayOptions) (ReplayReport, error) {
	if opts == nil {
		opts = &ReplayOptions{}
	}
	doc, _, err := load(path)
	if err != nil {
		return ReplayReport{}, err
	}
	r := replayer{file: doc.file, tools: inspect(opts.Tools, nil), withoutHooks: opts.WithoutHooks, history: newHistory()}
	report := ReplayReport{Digest: doc.file.Digest, Changes: []Change{}}
	for past, err := range gateparts.PastIn(ctx, view) {
		if err != nil {
			return ReplayReport{}, err
		}
		found := r.judge(past)
		if !past.Created.Before(opts.Since) {
			report.add(past, found)
		}
	}
	return report, nil
}

func (report *ReplayReport) add(past policyfile.Past, found finding) {
	report.Requests++
	if found.heldByCode {
		report.HeldByCode++
	}
	was := approval.PolicyVerdict(past.Was)
	switch {
	case found.would == was && !found.moreReviewers:
		return
	case found.would == was:
	case found.would == approval.PolicyAsk:
		report.PromptsAdded++
	case was == approval.PolicyAsk:
		report.PromptsSaved++
	}
	if was != approval.PolicyDeny && (found.would == approval.PolicyDeny || found.would == approval.PolicyError) {
		report.Refused++
	}
	report.Changes = append(report.Changes, Change{
		RequestID: past.RequestID, Time: past.Created, Tool: past.Tool, Summary: past.Summary,
		Did: was, Would: found.would, Reason: found.why,
	})
}

// A replayer judges requests in the order in which they were made.
type replayer struct {
	file         *policyfile.File
	tools        []tool
	withoutHooks bool
	history      history
}

// A finding is what would have become of one request.
type finding struct {
	would         approval.PolicyVerdict
	why           string
	moreReviewers bool
	heldByCode    bool
}

func (r *replayer) judge(past policyfile.Past) finding {
	var entry *policyfile.Entry
	switch {
	case past.Advisory: // The model names its action, so no name in the file applies.
	case r.file.Hides(past.Tool):
		return finding{would: approval.PolicyDeny, why: "the tool is hidden"}
	case r.file.Exempts(past.Tool, past.Selection):
		return finding{would: approval.PolicyAllow, why: "the tool is not gated"}
	default:
		entry = r.file.Entry(past.Tool)
	}

	var verdict policyfile.Verdict
	if entry != nil {
		var err error
		if verdict, err = r.evaluate(entry, &past); err != nil {
			return finding{would: approval.PolicyError, why: whyFailed(err, past.HasSecrets || entry.Secrets != nil)}
		}
	}
	found := r.withCode(past, verdict)
	if found.would == approval.PolicyDeny {
		return found
	}
	if why := r.history.overBudget(past, r.file.Budgets); why != "" {
		return finding{would: approval.PolicyDeny, why: why}
	}
	if found.would == approval.PolicyAllow && past.AskedForOrigins {
		found = finding{would: approval.PolicyAsk, why: "it carried an untrusted value"}
	}
	once := past.Once
	if entry != nil {
		once = max(once, entry.Once)
	}
	if found.would == approval.PolicyAllow && r.history.repeats(past, once) {
		found = finding{would: approval.PolicyAsk, why: "it is a repeat"}
	}
	if past.MayHaveRun {
		r.history.add(past, r.file.Budgets)
	}
	return found
}

// whyFailed words an expression's failure. That can quote any part of an
// argument, so of a request with secrets it gives only the place.
func whyFailed(err error, hasSecrets bool) string {
	problem, ok := errors.AsType[Problem](err)
	switch {
	case !ok:
		return err.Error()
	case hasSecrets:
		return fmt.Sprintf("the expression on line %d failed", problem.Line)
	}
	return fmt.Sprintf("on line %d, %s", problem.Line, problem.Message)
}

// evaluate returns an entry's verdict, and gives past the entry's amounts and key.
func (r *replayer) evaluate(entry *policyfile.Entry, past *policyfile.Past) (policyfile.Verdict, error) {
	call := past.Call
	if t, listed := findTool(r.tools, func(t tool) bool { return t.action == past.Tool }); listed {
		call.ArgsSchema = t.argsSchema
		call.PlanSchema = t.planSchema
		if t.planSchema != nil { // Its effect is its arguments, which may be stored as they were sent.
			call.Args = readBy(t.argsSchema, call.Args)
			call.Plan = call.Args
		}
	}
	impact, err := entry.Describe(call)
	if err != nil {
		return policyfile.Verdict{}, err
	}
	past.Amounts = policyfile.Filled(past.Amounts, impact.Amounts)
	past.Key = cmp.Or(past.Key, impact.Key)
	call.Amounts = past.Amounts
	return entry.Judge(call)
}

// readBy returns arguments with a schema's defaults, or as they are if they do not fit it.
func readBy(inputSchema json.RawMessage, args []byte) []byte {
	input, err := schema.Served(inputSchema)
	if err != nil {
		return args
	}
	reading, err := input.Read(args)
	if err != nil {
		return args
	}
	return reading.JSON
}

// withCode joins the file's verdict, which may be none, to what the code said.
func (r *replayer) withCode(past policyfile.Past, verdict policyfile.Verdict) finding {
	code := past.Code
	if r.withoutHooks && past.ByHook && verdict.Decision != "" {
		code = ""
		if past.Selection == policyfile.ByList {
			code = policyfile.Ask
		}
	}
	if past.InPerson {
		code = policyfile.Stricter(code, policyfile.Ask)
	}
	decision := cmp.Or(policyfile.Stricter(code, verdict.Decision), policyfile.Ask)
	found := finding{would: approval.PolicyVerdict(decision)}
	switch {
	case decision == policyfile.Ask && verdict.Decision != policyfile.Ask && past.ByStandingRule:
		found.would = approval.PolicyAllow // It would have stood in again.
	case verdict.Decision == "":
		found.why = "the file has no rules for it"
	case decision != verdict.Decision:
		found.why = "the code is stricter"
		found.heldByCode = verdict.Decision == policyfile.Allow
	case verdict.Rule == "":
		found.why = "no rule holds"
	default:
		found.why = fmt.Sprintf("rule %q", verdict.Rule)
		if added := addedReviewers(verdict.Reviewers, past.Reviewers); added != nil {
			found.moreReviewers = true
			found.why += ", which needs " + strings.Join(added, " and ")
		}
	}
	return found
}

// addedReviewers words the quorums of wanted that are larger than those of had.
func addedReviewers(wanted, had []policyfile.Quorum) []string {
	var added []string
	for _, q := range wanted {
		if !slices.ContainsFunc(had, func(old policyfile.Quorum) bool { return old.Role == q.Role && old.Count >= q.Count }) {
			added = append(added, approval.Quorum(q).String())
		}
	}
	return added
}
