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
	// ReadOnly hides and refuses each tool that is not annotated as read-only, or
	// whose name is of high risk all the same. A pair's plan tool stays, and so do
	// check_status and withdraw_request.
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

// Protect gates the server's tools, whenever and wherever they are registered, as
// [Adapter.Wrap] would with [GuardOptions.AsSent]. Nil opts select Auto. Call it
// before [approval.Op.Work], which leaves alone an action whose tool is hidden.
//
// An error means that a list or a setting could not be read, and should stop
// start-up. A server that is started anyway refuses to list or call any tool.
//
// # Which tools
//
// The environment can only add to opts: PLANAPPLY_CONFIRM_TOOLS and
// PLANAPPLY_DISABLED_TOOLS take what [ToolList.Set] does, and PLANAPPLY_READ_ONLY
// is true or false. The gate's [approval.Options.Policy] adds the tools that its
// entries match, and takes from Auto those that it passes. Hiding wins over
// gating.
//
// A listed name that matches no tool gets one warning, with the nearest name. A
// server that may have been built for one request, with only some of its tools,
// warns at its second request.
//
// A tool that this package registered keeps its own policy. A "planapply/gate"
// mark that was copied from another server exempts nothing. Where two calls of
// Protect on one gate select a tool, a person is asked once, and any denial and
// every quorum holds. On different gates, each gate asks.
//
// Protect is receiving middleware. Middleware that was added earlier runs inside
// it, and also sees the tools/list requests that Protect makes. go-sdk does not
// say when a tool is replaced, so under Auto or ReadOnly every call reads the
// list again. That takes longer the more tools there are, and a tool that the
// list leaves out cannot be called. With lists alone, a tool that is on none is
// passed straight through.
//
// # Arguments
//
// The handler gets the arguments that the client sent and the person saw, with
// their keys sorted and no default filled in. The hooks get the defaults too, and
// people see them under "schema_defaults" unless Describe gives Details. A
// waiting request goes stale if its defaults change. A default that its own
// schema refuses is ignored.
//
// A near miss is "2" for a number, "true" for a boolean, null for an optional
// field, or an object or a list as JSON text. The call goes on if it is valid
// when read that way, and the hooks see that reading, so their denials and
// amounts hold. But a person must approve it as it was sent: no Allow, standing
// rule or [approval.RunUnconfirmed] stands in. JSON text is shown as one string,
// with its secrets masked.
//
// Two keys that differ only by case, such as NO_PROXY and no_proxy, are ordinary
// keys where the schema has additionalProperties, patternProperties or
// propertyNames. Elsewhere they are a near miss, since a Go struct would get only
// one of them. At the top level, [AddGuarded] and Wrap without AsSent refuse
// them.
//
// A bare server might run the following arguments. A gated one refuses them as
// invalid_arguments, when they:
//
//   - break the schema, on which the hooks rely. Numbers are compared exactly,
//     where go-sdk rounds them.
//   - have a key that differs only by case from a declared field, where
//     encoding/json would put it unchecked.
//   - have a duplicate key, invalid UTF-8 or a lone surrogate, on which decoders
//     disagree.
//   - have a number with an exponent past 1,000, which is costly to check, or
//     with an exponent and over 32 characters, which reads as another amount when
//     it is cut short.
//   - are not an object, or pass the ArgumentBytes or Depth of [approval.Limits].
//   - would hold up the server: deeply nested alternatives, or two seconds in a
//     pattern with lookaround or backreferences.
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
