package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/mcpadapter/internal/foreign"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/link"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/relay"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// A preview goes upstream with nobody asked. So it is only ever the gated tool
// with the policy's arguments forced, or a tool that passes.

// previewBy returns the preview that an entry gives the call, or nil.
func (c *gatedCall) previewBy(entry *policyfile.Entry) *foreign.Preview {
	switch {
	case entry.Preview == nil:
		return nil
	case entry.Preview.Tool != "":
		return &foreign.Preview{Entry: entry, Show: func(ctx context.Context, who approval.Principal, args foreign.Arguments) (string, error) {
			return c.showState(ctx, entry, who, args)
		}}
	}
	set := entry.Preview.Set
	return &foreign.Preview{
		Entry: entry,
		Show: func(ctx context.Context, _ approval.Principal, args foreign.Arguments) (string, error) {
			return c.showDryRun(ctx, forced(args.Sent, set))
		},
		IsItself: func(args foreign.Arguments) bool { return holds(args.Read, set) },
		Answer: func(ctx context.Context, args foreign.Arguments) (*mcp.CallToolResult, error) {
			return c.passDryRun(ctx, forced(args.Sent, set))
		},
	}
}

// forced returns arguments with set in force. A key that differs from one of
// set's only in letter case goes, since some servers would read that one.
func forced(arguments json.RawMessage, set map[string]json.RawMessage) json.RawMessage {
	all := wire.Parse(arguments)
	for key := range set {
		maps.DeleteFunc(all, func(other string, _ json.RawMessage) bool { return strings.EqualFold(other, key) })
	}
	maps.Copy(all, set)
	return all.JSON()
}

// holds reports whether arguments have each of set's values already.
func holds(arguments json.RawMessage, set map[string]json.RawMessage) bool {
	all := wire.Parse(arguments)
	for key, value := range set {
		if all[key] == nil || len(exactjson.Diff(all[key], value)) > 0 {
			return false
		}
	}
	return true
}

// passDryRun answers a call that is itself the preview.
func (c *gatedCall) passDryRun(ctx context.Context, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	result, err := c.proxy.forward(link.ForTool(ctx, c.tool.schema, arguments), c.req.With(c.paramsWith(arguments)))
	if err != nil {
		return nil, err
	}
	if relay.AsksForInput(wire.Parse(result)) {
		return nil, errPreviewAsks
	}
	return c.keep(result), nil
}

var errPreviewAsks = errors.New("the server asked a question in place of a preview")

func (c *gatedCall) showDryRun(ctx context.Context, arguments json.RawMessage) (string, error) {
	result, err := c.fetchPreview(ctx, c.tool, arguments)
	switch {
	case err != nil:
		return "", err
	case result.Flag("isError"):
		return "", fmt.Errorf("its preview failed: %s", resultAsText(result))
	}
	return resultAsText(result), nil
}

// showState shows what another tool says of the state that the call will replace.
func (c *gatedCall) showState(ctx context.Context, entry *policyfile.Entry, who approval.Principal, args foreign.Arguments) (string, error) {
	p := c.proxy
	v := *c.latest.Load()
	// The policy file may have changed since the entry was taken from it.
	reader := v.tools.byName[entry.Preview.Tool]
	if reader == nil || !p.passes(v.file, reader) || p.whyHidden(v, reader) != "" {
		return "", approval.Stale("the tool that previews it can no longer be used")
	}
	arguments, err := entry.PreviewArguments(policyfile.Call{
		Tool: c.tool.Name, Caller: policyfile.Caller(who),
		Args: args.Read, ArgsSchema: c.tool.schema, PlanSchema: c.tool.schema,
	})
	if err != nil {
		p.log.ErrorContext(ctx, "planapply: the policy file failed on a preview", "tool", c.tool.Name, "error", err)
		return "", errors.New("the server's policy could not make a preview from these arguments")
	}
	result, err := c.fetchPreview(ctx, reader, arguments)
	if err != nil {
		return "", err
	}
	// The heading also keeps an error apart from a state that reads like one.
	heading := "Before this call, " + reader.Name + " gives:\n"
	if result.Flag("isError") {
		heading = "Before this call, " + reader.Name + " fails with:\n"
	}
	return heading + resultAsText(result), nil
}

func (c *gatedCall) fetchPreview(ctx context.Context, t *tool, arguments json.RawMessage) (wire.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, c.proxy.timeout)
	defer cancel()
	req := c.req.Aside(methodCall, wire.Object{"name": wire.Encode(t.Name), "arguments": arguments})
	data, err := c.proxy.relay.Forward(link.ForTool(ctx, t.schema, arguments), req)
	switch {
	case isUpstreamsAnswer(err):
		return nil, fmt.Errorf("its preview failed: %s", err.Error())
	case err != nil:
		return nil, fmt.Errorf("its preview got no answer: %s", err.Error())
	}
	result := wire.Parse(data)
	if relay.AsksForInput(result) {
		return nil, errPreviewAsks
	}
	return result, nil
}
