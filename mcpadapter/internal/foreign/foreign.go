// Package foreign lets the proxy put another server's tools behind an adapter's
// gate, without that being part of the adapter's public face. See [Of].
package foreign

import (
	"context"
	"encoding/json"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/policyfile"
)

// Of returns the gate of an *mcpadapter.Adapter. That package sets it, for the
// reason that package gateparts gives. Its error means that a list of tools in
// the environment could not be read.
var Of func(adapter any) (Gate, error)

// A Gate guards foreign tools just as Protect guards a server's own.
type Gate interface {
	// Disables reports whether the operator has hidden a tool.
	Disables(t *mcp.Tool) bool
	// Confirms reports whether the environment lists a tool as one to gate.
	Confirms(name string) bool
	// IsRisky reports whether a name is of high risk.
	IsRisky(name string) bool

	// MayBypass is that of gateparts.Parts, for a call of a tool that passes.
	MayBypass(ctx context.Context, req *mcp.CallToolRequest, t *mcp.Tool) (bool, error)
	// TracksOrigins reports whether what a tool or a resource returns may have to be recorded.
	TracksOrigins(name string) bool
	// RecordOrigins records the answer to a call that is not gated, or to the read of a resource.
	RecordOrigins(ctx context.Context, req mcp.Request, res mcp.Result, err error)

	// Call runs one round of a call through the gate.
	Call(ctx context.Context, req *mcp.CallToolRequest, t Tool) (*mcp.CallToolResult, error)
	// Refuse audits a refusal, and returns it as a result.
	Refuse(ctx context.Context, req *mcp.CallToolRequest, code approval.Code, message string) *mcp.CallToolResult
}

// A Tool is a foreign tool, for the length of one call.
type Tool struct {
	Definition *mcp.Tool
	// Version and Once are as in [approval.Action].
	Version string
	Once    time.Duration
	// Recheck is as in the adapter's GuardOptions.
	Recheck func(ctx context.Context) error
	// Send causes the effect. It is the guarded handler.
	Send mcp.ToolHandler
	// Preview is nil unless the tool has one.
	Preview *Preview
}

// A Preview learns what a call would do. Its functions are called only for a
// call that fits the schema, and that the policy does not deny.
type Preview struct {
	// Entry is the part of the policy file that asks for it.
	Entry *policyfile.Entry
	// Show returns the text that people approve with the arguments.
	Show func(ctx context.Context, who approval.Principal, args Arguments) (string, error)
	// IsItself, if not nil, reports whether a call asks for no more than its
	// preview. Answer then answers it, and nobody is asked.
	IsItself func(args Arguments) bool
	Answer   func(ctx context.Context, args Arguments) (*mcp.CallToolResult, error)
}

// Arguments are those of a call, in canonical JSON.
type Arguments struct {
	// Sent is what the tool gets. Read is what that means by the tool's schema.
	Sent, Read json.RawMessage
}
