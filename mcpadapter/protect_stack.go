package mcpadapter

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/risk"
)

// A stack holds the protectors of one gate that select a tool, innermost first.
// The outermost makes one request under all their policies, and gives the others
// a pass. Should middleware between them drop the pass or change the arguments,
// the inner ones gate the call again.
type stack []*protector

// stackFor returns p on top of those that marked t in the list that p reads. The
// protectors of another gate have their own store and budgets, so they ask too.
func (p *protector) stackFor(t *mcp.Tool) stack {
	inner := markerOf(t).protectors
	if len(inner) == 0 || inner[0].adapter.gate != p.adapter.gate {
		return stack{p}
	}
	return append(slices.Clip(inner), p)
}

// A pass says that a call has met the policies of some inner protectors.
type pass struct {
	tool string
	args []byte
	met  stack
}

type passKey struct{}

// givePass returns the context in which an approved call goes on.
func (s stack) givePass(ctx context.Context, req *mcp.CallToolRequest) context.Context {
	if len(s) == 1 {
		return ctx
	}
	given := pass{tool: req.Params.Name, args: bytes.Clone(req.Params.Arguments), met: s[:len(s)-1]}
	return context.WithValue(ctx, passKey{}, given)
}

// takePass reports whether this very call has met p's policy. If so it returns
// a context in which p's part of the pass is spent.
func (p *protector) takePass(ctx context.Context, req *mcp.CallToolRequest) (context.Context, bool) {
	given, _ := ctx.Value(passKey{}).(pass)
	i := slices.Index(given.met, p)
	if i < 0 || given.tool != req.Params.Name || !bytes.Equal(given.args, req.Params.Arguments) {
		return ctx, false
	}
	given.met = given.met[:i]
	return context.WithValue(ctx, passKey{}, given), true
}

// guardOptions returns the stack's options as they apply to one tool.
func (s stack) guardOptions(tool *mcp.Tool) GuardOptions[json.RawMessage] {
	o := GuardOptions[json.RawMessage]{AsSent: true, Reason: "the server's operator requires approval for this tool"}
	switch {
	case s[0].onlyReads(tool) && s.selection(tool) == policyfile.ByEntry:
		o.RepeatWindow = -1 // A read that the file only filters must see what has changed.
	case !valueOf(tool.Annotations).IdempotentHint:
		o.RepeatWindow = s.repeatWindow()
	}
	for _, p := range s {
		o.Secrets = append(o.Secrets, p.opts.Secrets...)
		o.Once = max(o.Once, p.opts.Once)
	}
	// Without any hook a standing rule can stand in, so none is made up.
	if slices.ContainsFunc(s, func(p *protector) bool { return p.opts.RequiresApproval != nil }) {
		o.RequiresApproval = s.withASay(tool).requiresApproval
	}
	if slices.ContainsFunc(s, func(p *protector) bool { return p.opts.Describe != nil }) {
		o.Describe = func(args json.RawMessage) approval.Impact { return s.describe(tool.Name, args) }
	}
	if slices.ContainsFunc(s, func(p *protector) bool { return p.opts.Authorize != nil }) {
		o.Authorize = s.authorize
	}
	return o.forTool(tool)
}

// withASay leaves out the protectors that have no hook, and gate tool only
// because the policy file has an entry for it. They ask for nothing of their own.
func (s stack) withASay(tool *mcp.Tool) stack {
	return slices.DeleteFunc(slices.Clone(s), func(p *protector) bool {
		return p.opts.RequiresApproval == nil && p.selection(tool) == policyfile.ByEntry
	})
}

// selection returns the one of its protectors' that is hardest to lift.
func (s stack) selection(tool *mcp.Tool) policyfile.Selection {
	for _, strongest := range []policyfile.Selection{policyfile.ByList, policyfile.ByDanger, policyfile.ByDefault} {
		if slices.ContainsFunc(s, func(p *protector) bool { return p.selection(tool) == strongest }) {
			return strongest
		}
	}
	return policyfile.ByEntry
}

func (s stack) authorize(ctx context.Context, c approval.Call, args json.RawMessage) error {
	for _, p := range s {
		if p.opts.Authorize == nil {
			continue
		}
		if err := p.opts.Authorize(ctx, c, bytes.Clone(args)); err != nil {
			return err
		}
	}
	return nil
}

func (s stack) repeatWindow() time.Duration {
	longest := time.Duration(-1)
	for _, p := range s {
		longest = max(longest, cmp.Or(p.opts.RepeatWindow, p.adapter.engine.RepeatWindow))
	}
	return longest
}

func (s stack) requiresApproval(ctx context.Context, c approval.Call, args json.RawMessage) (approval.Verdict, error) {
	if len(s) == 1 {
		return s[0].opts.RequiresApproval(ctx, c, args)
	}
	strictest := approval.Allow()
	for _, p := range s {
		verdict := approval.Ask("")
		if p.opts.RequiresApproval != nil {
			var err error
			if verdict, err = p.opts.RequiresApproval(ctx, c, bytes.Clone(args)); err != nil {
				return approval.Verdict{}, err
			}
		}
		strictest = stricter(strictest, verdict)
	}
	return strictest, nil
}

// stricter returns a verdict that asks for all that either does.
func stricter(a, b approval.Verdict) approval.Verdict {
	switch {
	case a.Denies() || b.Allows():
		return a
	case b.Denies() || a.Allows():
		return b
	}
	// Start from the one that asks for more, for the sake of its reason.
	if a.Reason() == "" || len(b.Reviewers()) > len(a.Reviewers()) {
		a, b = b, a
	}
	for _, q := range b.Reviewers() {
		a = a.From(q.Role, q.Count) // Of two quorums of one role, the engine keeps the larger.
	}
	switch {
	case b.Phrase() == "" || b.Phrase() == a.Phrase():
		return a
	case a.Phrase() == "":
		return a.Typing(b.Phrase())
	}
	return a.Typing(a.Phrase() + " " + b.Phrase())
}

// describe takes each part of an impact from the innermost hook that gives it,
// but the highest risk, and each amount at its largest.
func (s stack) describe(tool string, args json.RawMessage) approval.Impact {
	var impacts []approval.Impact
	for _, p := range s {
		if p.opts.Describe != nil {
			impacts = append(impacts, p.opts.Describe(tool, bytes.Clone(args)))
		}
	}
	whole := impacts[0]
	for _, other := range impacts[1:] {
		whole.Summary = cmp.Or(whole.Summary, other.Summary)
		whole.Resource = cmp.Or(whole.Resource, other.Resource)
		whole.Key = cmp.Or(whole.Key, other.Key)
		whole.Identity = cmp.Or(whole.Identity, other.Identity)
		whole.NeedsPerson = cmp.Or(whole.NeedsPerson, other.NeedsPerson)
		if whole.Details == nil {
			whole.Details = other.Details
		}
		if whole.Brief == nil {
			whole.Brief = other.Brief
		}
		settings := s[0].adapter.engine.Risk
		if risk.Assess(tool, other.Risk, settings).Level > risk.Assess(tool, whole.Risk, settings).Level {
			whole.Risk = other.Risk
		}
		amounts := approval.Amounts{}
		maps.Copy(amounts, whole.Amounts)
		for unit, amount := range other.Amounts {
			amounts[unit] = max(amounts[unit], amount)
		}
		whole.Amounts = amounts
	}
	return whole
}
