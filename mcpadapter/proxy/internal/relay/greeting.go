package relay

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/mcpadapter/proxy/internal/link"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// This file answers the client's greeting with the upstream's, in the client's era.

// introductionPatience lets an initialize be read that was sent just before
// another request, and has been overtaken by it.
const introductionPatience = time.Second

func supportedVersions() []string {
	return slices.DeleteFunc(mcp.SupportedProtocolVersions(), func(version string) bool { return version > link.ModernVersion })
}

// clientOf reads an initialize, or any modern request.
func clientOf(req *Request) link.Client {
	if req.Modern {
		return link.Client{
			Version:      link.ModernVersion,
			Capabilities: req.Meta.Object(mcp.MetaKeyClientCapabilities),
			Info:         req.Meta[mcp.MetaKeyClientInfo],
		}
	}
	return link.Client{
		Version:      min(req.Params.Text("protocolVersion"), link.LegacyVersion),
		Capabilities: req.Params.Object("capabilities"),
		Info:         req.Params["clientInfo"],
	}
}

func (r *Relay) awaitIntroduction(ctx context.Context) error {
	if r.isOpen() {
		return nil
	}
	select {
	case <-r.spoke:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(introductionPatience):
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "the first request must be initialize"}
	}
}

// Session returns what a legacy client said in its initialize, or nil.
func (r *Relay) Session() *link.Client { return r.session.Load() }

func (r *Relay) initialize(req *Request) json.RawMessage {
	client := clientOf(req)
	result := r.greeting(false)
	if r.upstream.Modern {
		result.Set("protocolVersion", link.LegacyVersion)
		if slices.Contains(supportedVersions(), client.Version) {
			result.Set("protocolVersion", client.Version)
		}
		result["serverInfo"] = r.serverInfo()
	}
	return result.JSON()
}

func (r *Relay) discover() json.RawMessage {
	result := r.greeting(true)
	result.Set("supportedVersions", supportedVersions())
	meta := result.Object("_meta")
	meta[mcp.MetaKeyServerInfo] = r.serverInfo()
	result.SetMeta(meta)
	return result.JSON()
}

// greeting returns as much of the upstream's greeting as holds in an era.
func (r *Relay) greeting(modern bool) wire.Object {
	result := wire.Parse(r.upstream.Result)
	capabilities := result.Object("capabilities")
	if modern != r.upstream.Modern {
		result = wire.Object{"instructions": result["instructions"]}
		// Each era has tasks of its own kind, which are not translated.
		delete(capabilities, "tasks")
		if extensions := capabilities.Object("extensions"); len(extensions) > 0 {
			delete(extensions, "io.modelcontextprotocol/tasks")
			capabilities.Set("extensions", extensions)
		}
	}
	// The proxy has tools of its own, and a change of policy or pins changes the list.
	tools := capabilities.Object("tools")
	tools.Set("listChanged", true)
	capabilities.Set("tools", tools)
	result.Set("capabilities", capabilities)
	return result
}

func (r *Relay) serverInfo() json.RawMessage {
	if r.upstream.Info == nil {
		return wire.Encode(mcp.Implementation{Name: "planapply", Version: "1"})
	}
	return r.upstream.Info
}

// cacheable are the methods whose modern results must say how long they can be kept.
var cacheable = []string{"server/discover", "tools/list", "prompts/list", "resources/list", "resources/templates/list", "resources/read"}

// asModernResult adds what the modern era requires of a result and it lacks.
func asModernResult(method string, data json.RawMessage) json.RawMessage {
	result := wire.Parse(data)
	if result.Has("resultType") {
		return data
	}
	result.Set("resultType", "complete")
	if slices.Contains(cacheable, method) {
		result.Default("ttlMs", 0)
		result.Default("cacheScope", "private")
	}
	return result.JSON()
}

// asLegacyResult removes what only the modern era puts in a result.
func asLegacyResult(result wire.Object) json.RawMessage {
	delete(result, "resultType")
	meta := result.Object("_meta")
	delete(meta, mcp.MetaKeyServerInfo)
	result.SetMeta(meta)
	return result.JSON()
}
