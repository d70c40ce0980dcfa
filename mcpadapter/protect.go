package mcpadapter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/toollist"
	"github.com/planapply/planapply/risk"
)

// ProtectOptions select the tools that [Adapter.Protect] gates or hides.
type ProtectOptions struct {
	// Confirm lists the tools to gate, whatever their annotations say.
	Confirm ToolList
	// Auto also gates each tool whose name is of high risk, or which is
	// destructive by its annotations. As MCP specifies, a tool is destructive
	// unless it says that it is read-only or not destructive.
	Auto bool

	// Disabled lists the tools to hide and refuse.
	Disabled ToolList
	// ReadOnly hides and refuses each tool that is not annotated as read-only,
	// or whose name is of high risk all the same.
	ReadOnly bool

	// RequiresApproval is the policy for the tools that are gated; c.Tool says
	// which. Without it or a policy file's rules, each of their calls needs a
	// person or a standing rule.
	//
	// The hooks get the arguments as the tool's schema reads them: with its
	// defaults filled in, and with 2 where a client sent "2" for a number.
	RequiresApproval func(ctx context.Context, c approval.Call, args json.RawMessage) (approval.Verdict, error)
	// Describe says what a call of one of them means. It must be a pure function.
	Describe func(tool string, args json.RawMessage) approval.Impact
	// Authorize is as in [GuardOptions]. Middleware inside Protect does not see a
	// call that is answered with an earlier result, but this hook does.
	Authorize func(ctx context.Context, c approval.Call, args json.RawMessage) error

	// Secrets name arguments to mask, as in [GuardOptions], in every gated tool.
	// Protect sees only JSON, so the tags of a handler's type do nothing here.
	Secrets []string

	// RepeatWindow overrides the gate's, and a negative one turns it off. A tool
	// with the idempotent hint has none.
	RepeatWindow time.Duration
	// Once is as in [GuardOptions], for every gated tool.
	Once time.Duration
}

// Protect gates the server's tools, whenever and wherever they are registered,
// as [Adapter.Wrap] would with [GuardOptions.AsSent]. A tool that this package
// registered keeps its own policy. Where two calls of Protect select a tool, a
// person is asked once, and the stricter policy holds.
//
// The gate's [approval.Options.Policy] adds the tools that its entries match, and
// takes from Auto those that it passes.
//
// Nil opts select Auto. The environment can only add to opts:
// PLANAPPLY_CONFIRM_TOOLS and PLANAPPLY_DISABLED_TOOLS take what [ToolList.Set]
// does, and PLANAPPLY_READ_ONLY is true or false.
//
// [approval.Op.Work] leaves alone an action whose tool is hidden, so call Protect
// before it.
//
// An error means that a list could not be read, and should stop start-up. A
// server that is started anyway refuses to list or call any tool.
func (a *Adapter) Protect(opts *ProtectOptions) error {
	p := &protector{adapter: a, opts: valueOf(opts)}
	p.opts.Auto = p.opts.Auto || opts == nil
	err := p.configure()
	p.broken = err != nil
	a.noteProtector(p)
	a.server.AddReceivingMiddleware(p.middleware)
	if err != nil {
		a.engine.Logger.Error("planapply: Protect is misconfigured, so every tool is refused", "error", err)
		return fmt.Errorf("mcpadapter: Protect: %w", err)
	}
	return nil
}

// A protector is the middleware of one call of [Adapter.Protect].
type protector struct {
	adapter *Adapter
	opts    ProtectOptions
	broken  bool

	used    atomic.Bool // It has seen a request for tools.
	checked atomic.Bool // The lists have been compared with the server's tools.
	risky   sync.Map    // Of a registered tool's name, whether it is of high risk.
}

func (p *protector) configure() error {
	o := &p.opts
	var confirmErr, disabledErr error
	o.Confirm, confirmErr = o.Confirm.resolve("Confirm", envConfirm)
	o.Disabled, disabledErr = o.Disabled.resolve("Disabled", toollist.EnvDisabled)
	readOnly, readOnlyErr := toollist.ReadOnlyByEnv()
	o.ReadOnly = o.ReadOnly || readOnly
	err := errors.Join(confirmErr, disabledErr, readOnlyErr)
	if o.Once < 0 {
		err = errors.Join(err, errors.New("option Once is negative"))
	}
	if err == nil && !o.Auto && !o.ReadOnly && len(o.Confirm)+len(o.Disabled) == 0 && p.adapter.engine.Policy == nil {
		p.adapter.warn("Protect selects no tool: set Confirm or Auto, or %s", envConfirm)
	}
	return err
}

// hides reports whether t is hidden and refused.
func (p *protector) hides(t *mcp.Tool) bool {
	if matches(p.opts.Disabled, t.Name) {
		return true
	}
	if single, isBatch := singleOf(t); isBatch && matches(p.opts.Disabled, single) {
		return true
	}
	if isStatusTool(t) {
		return false // These write only the gate's own records, and callers still need to follow and end their requests.
	}
	// A plan tool is named for an effect that it does not cause.
	return p.opts.ReadOnly && kindOf(t) != kindPlan && (!valueOf(t.Annotations).ReadOnlyHint || p.riskyName(t.Name))
}

// gates reports whether p's options select t. See [protector.selects].
func (p *protector) gates(t *mcp.Tool) bool {
	if m := markerOf(t); m.kind != "" && m.protectors == nil {
		return false // It was registered with a policy of its own.
	}
	hints := valueOf(t.Annotations)
	destructive := !hints.ReadOnlyHint && (hints.DestructiveHint == nil || *hints.DestructiveHint)
	return matches(p.opts.Confirm, t.Name) || p.opts.Auto && (destructive || p.riskyName(t.Name))
}

func (p *protector) riskyName(name string) bool {
	if risky, ok := p.risky.Load(name); ok {
		return risky.(bool)
	}
	risky := risk.Assess(name, risk.Facts{}, p.adapter.engine.Risk).Level >= risk.High
	p.risky.Store(name, risky)
	return risky
}
