package approval

import (
	"context"
	"log/slog"
	"reflect"
	"time"

	"github.com/planapply/planapply/internal/jsontype"
	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/internal/schema"
)

// This file applies the policy file's verdicts to a call. The file can raise
// what the code asks for, and can settle what the code leaves open, but lowers nothing.

// policyFile returns the version in force, or nil. It can differ from one step
// of a call to the next.
func (c *call) policyFile() *policyfile.File { return policyfile.Current(c.g.opts.Policy) }

// entryIn returns the action's entry, or nil. An advisory action has none,
// since the model chooses its name.
func (act *untypedAction) entryIn(file *policyfile.File) *policyfile.Entry {
	if act.advisory {
		return nil
	}
	return file.Entry(act.name)
}

func (act *untypedAction) hiddenBy(file *policyfile.File) bool {
	return !act.advisory && file.Hides(act.name)
}

// errHidden leaves a waiting request as it is, in case its action comes back.
func errHidden() *Error {
	return newCallError(ErrDenied, "the server's operator has disabled this tool")
}

// fileSecrets returns the fields that the file masks. A file that only observes
// masks them too, since what has reached the trail cannot be called back.
func (c *call) fileSecrets() []string {
	if entry := c.act.entryIn(c.policyFile()); entry != nil {
		return entry.Secrets
	}
	return nil
}

// A ruling is the verdict of the code and the file together.
type ruling struct {
	Verdict
	// byPolicy means that a hook or the file gave it, so no standing rule stands in.
	byPolicy bool

	grounds grounds
	// observedBills are what an observing file's budgets would charge.
	observedBills []bill
}

// grounds say how a request's latest verdict came about, for its events and for
// a replay. They are zero if neither a file nor middleware had a part in it.
type grounds struct {
	// Code is what the code spells out. It is empty if that asks only for want of a policy.
	Code      policyfile.Decision  `json:"code,omitempty"`
	ByHook    bool                 `json:"hook,omitempty"`
	Selection policyfile.Selection `json:"selection,omitempty"`
	File      PolicyNote           `json:"file,omitzero"`
	// Once is the code's. The record's own may be the file's.
	Once time.Duration `json:"once,omitempty"`
}

// rule asks the hook and the file. It changes nothing. The ruling's grounds are
// set even with an error.
func (c *call) rule(ctx context.Context) (ruling, error) {
	hook, err := c.askHook(ctx)
	if err != nil {
		return ruling{}, err
	}
	ruled := ruling{Verdict: hook, byPolicy: c.act.policy != nil}
	file := c.policyFile()
	selection := policyfile.ToolOf(ctx, c.act.name).Selection
	if file == nil && selection == "" {
		return ruled, nil
	}
	ruled.grounds = grounds{Code: c.codeDecision(hook, selection), ByHook: ruled.byPolicy, Selection: selection, Once: c.act.ownOnce}
	switch {
	case file == nil:
		return ruled, nil
	case file.Observe:
		ruled.grounds.File, ruled.observedBills = c.observe(ctx, file, ruled.grounds)
		return ruled, nil
	}

	verdict, err := c.askFile(ctx, c.act.entryIn(file), c.rec.Amounts)
	if err != nil {
		ruled.grounds.File = PolicyNote{Digest: file.Digest, Verdict: PolicyError}
		return ruled, c.fileFailed(ctx, err)
	}
	ruled.grounds.File = PolicyNote{Digest: file.Digest, Verdict: PolicyVerdict(verdict.Decision), Rule: verdict.Rule}
	switch {
	case verdict.Decision == "":
	case ruled.grounds.Code == "":
		ruled.Verdict = verdictOfFile(verdict)
		ruled.byPolicy = true
	case verdict.Decision != policyfile.Allow:
		ruled.Verdict = stricterOf(hook, verdictOfFile(verdict))
		ruled.byPolicy = true
	}
	return ruled, nil
}

// codeDecision returns what the code spells out for the call, or "" if it asks
// only for want of a policy.
func (c *call) codeDecision(hook Verdict, selection policyfile.Selection) policyfile.Decision {
	if c.act.policy != nil {
		return hook.decision()
	}
	for level := range c.g.opts.Reviewers {
		if level <= c.rec.Risk.Level {
			return policyfile.Ask
		}
	}
	if selection == policyfile.ByList {
		return policyfile.Ask
	}
	return ""
}

// noteRuling puts a ruling's grounds on the call's record. They are stored with
// its next change, and its events carry them.
func (c *call) noteRuling(ruled ruling) {
	c.observedBills = ruled.observedBills
	if c.rec.Grounds == ruled.grounds {
		return
	}
	if c.rec.stored() {
		c.rec = new(*c.rec)
	}
	c.rec.Grounds = ruled.grounds
}

// note returns what an event says of the policy file, or nil.
func (g grounds) note() *PolicyNote {
	if g.File.Digest == "" {
		return nil
	}
	return new(g.File)
}

// unjudgedNote names the file in an event of a call that has not been judged.
func (c *call) unjudgedNote() *PolicyNote {
	file := c.policyFile()
	if file == nil {
		return nil
	}
	return &PolicyNote{Digest: file.Digest, Observed: file.Observe}
}

// askFile returns the verdict of an entry, which may be nil, on the call's request.
func (c *call) askFile(ctx context.Context, entry *policyfile.Entry, amounts Amounts) (verdict policyfile.Verdict, err error) {
	if entry == nil || !entry.HasRules {
		return policyfile.Verdict{}, nil
	}
	err = recoverPanic(func() (err error) {
		input := c.fileInput(ctx, c.rec.body.args, c.rec.body.effect)
		input.Amounts = amounts
		input.Risk = c.rec.Risk
		input.Untrusted = c.rec.Need.Provenance.untrusted()
		verdict, err = entry.Judge(input)
		return err
	})
	return verdict, err
}

// fileInput returns the caller, the arguments and the effect as expressions read
// them. It may panic.
func (c *call) fileInput(ctx context.Context, args, effect []byte) policyfile.Call {
	input := policyfile.Call{Tool: c.act.name, Caller: policyfile.Caller(c.who)}
	if tool := policyfile.ToolOf(ctx, c.act.name); tool.Read != nil {
		input.Args = tool.Read(args)
		input.ArgsSchema = tool.Schema
		input.Plan = input.Args
		input.PlanSchema = tool.Schema
		return input
	}
	input.Args = args
	input.ArgsSchema = schemaOfType(c.act.argType)
	input.Plan = effect
	input.PlanSchema = schemaOfType(c.act.effectType)
	return input
}

// schemaOfType returns the schema of a type's JSON, or nil if it has none.
var schemaOfType = jsontype.PerType(func(t reflect.Type) []byte {
	s, err := schema.For(t)
	if err != nil {
		return nil
	}
	return s.Output()
})

// fileFailed words the failure of an expression. Only the log says which.
func (c *call) fileFailed(ctx context.Context, err error) *Error {
	c.g.report.log(ctx, slog.LevelError, "the policy file failed on a call", c.failureAttrs(err))
	return newCallError(ErrUnavailable, "the server's policy could not be applied to these arguments").
		withNext("Check that no argument is missing, of the wrong type or too large. If none is, tell the user.").withCause(err)
}

// failureAttrs describe the failure of an expression, which can quote an argument.
func (c *call) failureAttrs(err error) []slog.Attr {
	text := c.withoutSecrets(c.rec, err.Error())
	return []slog.Attr{slog.String("server", c.g.opts.Name), slog.String("tool", c.act.name), slog.String("error", text)}
}
