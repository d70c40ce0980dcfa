package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/link"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/relay"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// ownPrefix goes before the name of one of the proxy's own tools, if the upstream has a tool of that name.
const ownPrefix = "planapply_"

// An ownServer is the go-sdk server that the adapter is on. It holds the status
// tools, and gives the adapter the sessions through which it shows forms. No
// client connects to it: the proxy calls its handlers, and relays what it sends.
type ownServer struct {
	proxy  *proxy
	server *mcp.Server
	// handle is the server's way in, with all of its middleware.
	handle    mcp.MethodHandler
	tools     []*mcp.Tool
	resources []*mcp.Resource
	sessions  sessions
}

func newOwnServer(p *proxy) *ownServer {
	s := &ownServer{proxy: p, server: mcp.NewServer(&mcp.Implementation{Name: "planapply", Version: "1"}, nil)}
	s.server.AddSendingMiddleware(func(mcp.MethodHandler) mcp.MethodHandler { return s.send })
	return s
}

// start is called once the adapter has added all that it will.
func (s *ownServer) start() error {
	s.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		s.handle = next
		return next
	})
	ctx := context.Background()
	session, err := s.sessions.of(s.server, nil)
	if err != nil {
		return err
	}
	tools, err := s.handle(ctx, methodList, &mcp.ListToolsRequest{Session: session})
	if err != nil {
		return err
	}
	resources, err := s.handle(ctx, "resources/list", &mcp.ListResourcesRequest{Session: session})
	if err != nil {
		return err
	}
	s.tools = tools.(*mcp.ListToolsResult).Tools
	s.resources = resources.(*mcp.ListResourcesResult).Resources
	return nil
}

func (s *ownServer) close() { s.sessions.close() }

// send puts the gate's own forms to a legacy client. The adapter sends nothing else.
func (s *ownServer) send(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
	params, isForm := req.GetParams().(*mcp.ElicitParams)
	if !isForm {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "the proxy does not send " + method}
	}
	question, err := exactjson.Marshal(params)
	if err != nil {
		return nil, err
	}
	answer, err := s.proxy.relay.AskClient(ctx, method, question)
	if err != nil {
		return nil, err
	}
	// As go-sdk does, take only keys that are spelled exactly.
	reply := wire.Parse(answer)
	res := &mcp.ElicitResult{Action: reply.Text("action")}
	if reply.Has("content") && json.Unmarshal(reply["content"], &res.Content) != nil {
		return nil, errors.New("the content of the client's answer is not an object")
	}
	return res, nil
}

// nameFor returns the name under which one of the proxy's own tools is offered. tools may be nil.
func nameFor(own *mcp.Tool, tools *listing) string {
	name := own.Name
	for tools != nil && tools.byName[name] != nil {
		name = ownPrefix + name
	}
	return name
}

// renameIn has a result of the gate's call the proxy's own tools by the names that they are offered under.
func (s *ownServer) renameIn(res *mcp.CallToolResult, tools *listing) {
	for _, item := range res.Content {
		if text, ok := item.(*mcp.TextContent); ok {
			for _, own := range s.tools {
				text.Text = strings.ReplaceAll(text.Text, " "+own.Name+" ", " "+nameFor(own, tools)+" ")
			}
		}
	}
}

// definitions returns the proxy's own tools as they are listed.
func (s *ownServer) definitions(v view) (listed []json.RawMessage) {
	for _, own := range s.tools {
		renamed := *own
		renamed.Name = nameFor(own, v.tools)
		if !v.file.Hides(renamed.Name) && !s.proxy.gate.Disables(own) {
			listed = append(listed, wire.Encode(&renamed))
		}
	}
	return listed
}

// toolNamed returns the tool of the proxy's own that is offered under a name, or nil.
func (s *ownServer) toolNamed(name string, tools *listing) *mcp.Tool {
	for _, own := range s.tools {
		if nameFor(own, tools) == name {
			return own
		}
	}
	return nil
}

func (s *ownServer) callTool(ctx context.Context, req *relay.Request, own *mcp.Tool) (json.RawMessage, error) {
	if s.proxy.policy().Hides(req.Params.Text("name")) || s.proxy.gate.Disables(own) {
		return s.proxy.refuse(ctx, req, approval.ErrDenied, reasonDisabled)
	}
	call, err := s.toolRequest(req)
	if err != nil {
		return nil, err
	}
	call.Params.Name = own.Name
	return encodeResult(s.handle(ctx, methodCall, call))
}

// hasResource reports whether uri is one of the gate's. They can be read, but
// are not listed, so that the client gets just the upstream's list.
func (s *ownServer) hasResource(uri string) bool {
	return slices.ContainsFunc(s.resources, func(r *mcp.Resource) bool { return r.URI == uri })
}

func (s *ownServer) readResource(ctx context.Context, req *relay.Request) (json.RawMessage, error) {
	read, err := typedRequest[mcp.ReadResourceParams](s, req)
	if err != nil {
		return nil, err
	}
	return encodeResult(s.handle(ctx, methodRead, read))
}

func (s *ownServer) toolRequest(req *relay.Request) (*mcp.CallToolRequest, error) {
	return typedRequest[mcp.CallToolParamsRaw](s, req)
}

// typedRequest returns req as go-sdk would have given it to a handler.
func typedRequest[T any, P interface {
	*T
	mcp.Params
}](s *ownServer, req *relay.Request) (*mcp.ServerRequest[P], error) {
	params := P(new(T))
	if err := json.Unmarshal(req.Params.JSON(), params); err != nil {
		return nil, relay.InvalidParams("the parameters of %s cannot be read: %v", req.Method, err)
	}
	var client *link.Client
	if !req.Modern {
		client = s.proxy.relay.Session()
	}
	session, err := s.sessions.of(s.server, client)
	if err != nil {
		return nil, err
	}
	return &mcp.ServerRequest[P]{Session: session, Params: params, Extra: req.Extra}, nil
}

func encodeResult(res mcp.Result, err error) (json.RawMessage, error) {
	if err != nil {
		return nil, err
	}
	data, err := exactjson.Marshal(res)
	if err != nil {
		return nil, fmt.Errorf("encoding the result: %w", err)
	}
	return data, nil
}
