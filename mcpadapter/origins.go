package mcpadapter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/internal/gateparts"
	"github.com/planapply/planapply/internal/glob"
	_ "github.com/planapply/planapply/internal/identifier/suffixlist" // Tells a host from other dotted names.
	"github.com/planapply/planapply/internal/originlog"
	"github.com/planapply/planapply/internal/policyfile"
)

const defaultOriginWindow = time.Hour

// OriginOptions configure [Adapter.TrackOrigins]. From and Trusted hold names and
// globs, in any letter case. A pair goes by its action's name.
type OriginOptions struct {
	// From lists the tools, and the URIs of resources, that return what outsiders
	// wrote. It is required.
	From []string
	// Except lists the fields of their results that the server itself sets, such
	// as "id". A name counts at any depth of a result that is JSON.
	Except []string
	// Trusted lists the tools that return the server's own records. Such a tool
	// vouches for a value that fills a whole field, unless it was sent that value.
	Trusted []string
	// Window is how long a value stays untrusted after it was read (1 hour).
	Window time.Duration
}

// TrackOrigins remembers the addresses, URLs, account and phone numbers, paths
// and long ids in the results of opts.From. A gated call by the same caller that
// carries one is scored as [risk.Untrusted] and needs a person, who is told where
// the value came from. No hook, rule or fallback stands in. It gates no tool itself.
//
// Call it on every server of the gate's name, before it serves. The origins of a
// policy file need no call, and where there are both, both apply.
//
// An error means that opts are wrong and nothing is tracked, and should stop
// start-up. A name that matches no tool is logged when the tools are first listed.
func (a *Adapter) TrackOrigins(opts *OriginOptions) error {
	o := valueOf(opts)
	if err := o.check(); err != nil {
		return fmt.Errorf("mcpadapter: TrackOrigins: %w", err)
	}
	a.origins.mu.Lock()
	a.origins.settings = append(a.origins.settings, policyfile.Origins{
		From: slices.Clone(o.From), Except: slices.Clone(o.Except), Trusted: slices.Clone(o.Trusted), Window: o.Window,
	})
	a.origins.mu.Unlock()
	gateparts.Of(a.gate).Origins().Enable()
	a.watchResults()
	return nil
}

func (o OriginOptions) check() error {
	isBlank := func(name string) bool { return name == "" || name != strings.TrimSpace(name) }
	switch {
	case len(o.From) == 0:
		return errors.New("option From needs a tool or a resource")
	case slices.ContainsFunc(slices.Concat(o.From, o.Except, o.Trusted), isBlank):
		return errors.New("a name in option From, Except or Trusted is empty or has white space round it")
	case o.Window < 0:
		return errors.New("option Window is negative")
	}
	return nil
}

// originSettings are what the calls of [Adapter.TrackOrigins] asked for.
type originSettings struct {
	mu       sync.RWMutex
	settings []policyfile.Origins
	install  sync.Once
	checked  atomic.Bool // The names have been compared with the server's tools.
}

// A source is a tool, by each name that it goes by, or a resource.
type source struct {
	names      []string
	isResource bool
}

// readingsOf says how to take what a source returns. It is empty for one that is not tracked.
func (a *Adapter) readingsOf(s source) []originlog.Reading {
	var readings []originlog.Reading
	add := func(o policyfile.Origins, observed bool) {
		window := cmp.Or(o.Window, defaultOriginWindow)
		if s.isIn(o.From) {
			readings = append(readings, originlog.Reading{Except: o.Except, Window: window, Observed: observed})
		}
		if s.isIn(o.Trusted) && !s.isResource {
			readings = append(readings, originlog.Reading{Trusted: true, Window: window, Observed: observed})
		}
	}
	a.origins.mu.RLock()
	defer a.origins.mu.RUnlock()
	for _, o := range a.origins.settings {
		add(o, false)
	}
	if file := policyfile.Current(a.engine.Policy); file != nil && file.Origins != nil {
		o := *file.Origins
		if len(a.origins.settings) > 0 {
			o.Trusted = nil // The file lowers nothing that the code spells out.
		}
		add(o, file.Observe)
	}
	return readings
}

func (s source) isIn(patterns []string) bool {
	for _, name := range s.names {
		if slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Match(pattern, name) }) {
			return true
		}
	}
	return false
}

// watchResults installs the middleware that reads the results of ungated tools and of resources.
func (a *Adapter) watchResults() {
	a.origins.install.Do(func() {
		a.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
				if listing, ok := req.(*mcp.ListToolsRequest); ok {
					a.checkOriginNames(ctx, next, listing)
				}
				s := sourceOf(req)
				readings := a.readingsOf(s)
				if len(readings) == 0 || a.isInsideGate(ctx) {
					return next(ctx, method, req)
				}
				sent := sentIn(req) // A handler may change it.
				w := &watch{}
				res, err := next(context.WithValue(ctx, watchKey{a}, w), method, req)
				if !w.gated.Load() {
					a.record(ctx, asToolCall(req), s, sent, readings, contentOf(res, err))
				}
				return res, err
			}
		})
	})
}

// sourceOf returns what req reads, which has no name if it is of another method.
func sourceOf(req mcp.Request) source {
	switch req := req.(type) {
	case *mcp.CallToolRequest:
		if req.Params != nil {
			return source{names: []string{req.Params.Name}}
		}
	case *mcp.ReadResourceRequest:
		if req.Params != nil && !strings.HasPrefix(req.Params.URI, "planapply://") {
			return source{names: []string{req.Params.URI}, isResource: true}
		}
	}
	return source{}
}

func sentIn(req mcp.Request) string {
	if call, ok := req.(*mcp.CallToolRequest); ok {
		return string(call.Params.Arguments)
	}
	return req.(*mcp.ReadResourceRequest).Params.URI
}

// asToolCall dresses the read of a resource as a call, which [Options.Principal] takes.
func asToolCall(req mcp.Request) *mcp.CallToolRequest {
	read, ok := req.(*mcp.ReadResourceRequest)
	if !ok {
		return req.(*mcp.CallToolRequest)
	}
	params := &mcp.CallToolParamsRaw{Meta: read.Params.Meta, Name: checkStatusName}
	return &mcp.CallToolRequest{Session: read.Session, Extra: read.Extra, ID: read.ID, Params: params}
}

// record stores the origins of what an ungated source gave the sender of req. A
// caller with no identity can make no gated call, so nothing is kept for one.
func (a *Adapter) record(ctx context.Context, req *mcp.CallToolRequest, s source, sent string, readings []originlog.Reading, c content) {
	if len(c.texts) == 0 {
		return
	}
	name := s.names[0]
	if end := strings.IndexAny(name, "?#"); s.isResource && end >= 0 {
		name = name[:end] // It is stored as it is, and a query may hold a secret.
	}
	x := &exchange{adapter: a, req: req}
	who, err := x.principal(ctx)
	if err != nil {
		a.fault(ctx, "identifying the caller failed, so the origins of this result are not tracked", name, err)
	}
	if who.ID != "" {
		result := originlog.Result{Tenant: who.Tenant, Caller: who.ID, Source: name, Sent: sent}
		gateparts.Of(a.gate).Origins().Record(ctx, c.into(result, readings))
	}
}
