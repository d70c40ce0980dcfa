package ask

import (
	"context"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// firstModern is the first protocol version in which a server cannot send requests.
const firstModern = "2026-07-28"

// Modern reports whether questions travel in results in a protocol version.
func Modern(version string) bool { return version >= firstModern }

// A Client is what one request's sender says of itself. None of it is verified.
type Client struct {
	Name   string // may be empty, and may hold any character
	Modern bool   // questions travel in results, and answers in retries
	Forms  bool   // it can be shown a form
	URLs   bool   // it can be shown a link
}

// ClientOf describes the client that sent req.
func ClientOf(req *mcp.CallToolRequest) Client {
	var c Client
	if info := req.ClientInfo(); info != nil {
		c.Name = info.Name
	}
	// Not req.ProtocolVersion: for a legacy session that is the version that the
	// client asked for, which need not be the one that it got.
	if req.Params != nil {
		version, _ := req.Params.Meta[mcp.MetaKeyProtocolVersion].(string)
		c.Modern = Modern(version)
	}
	if !c.Modern && !canSendRequests(req) {
		return c
	}
	if caps := req.ClientCapabilities(); caps != nil && caps.Elicitation != nil {
		c.URLs = caps.Elicitation.URL != nil
		c.Forms = caps.Elicitation.Form != nil || !c.URLs // a bare {} means forms
	}
	return c
}

// canSendRequests is false under streamable HTTP without a session, where a
// client's reply could not find its way back, and after [WithoutStream].
func canSendRequests(req *mcp.CallToolRequest) bool {
	if req.Session == nil {
		return false
	}
	if !streamable(req) {
		return true
	}
	return req.Session.ID() != "" && req.Extra.Header.Get(noStreamHeader) == ""
}

// noStreamHeader carries the mark of [WithoutStream], since headers are all that
// go-sdk passes from an HTTP request to a tool. A client that sets it gains no
// more than by declaring no forms.
const noStreamHeader = "Planapply-No-Stream"

// WithoutStream returns a copy of r that says that the server has no stream on
// which to send its client a request.
func WithoutStream(r *http.Request) *http.Request {
	r = r.Clone(r.Context())
	r.Header.Set(noStreamHeader, "true")
	return r
}

func streamable(req *mcp.CallToolRequest) bool {
	return req.Extra != nil && req.Extra.Header != nil
}

// Identify returns the user id of this call's bearer token, or "" if there is
// none, and whether the call came over HTTP. A call with no user id that is not
// remote comes from the local user, over stdio or in memory.
func Identify(ctx context.Context, req *mcp.CallToolRequest) (userID string, remote bool) {
	// Not the context's token: in a session that is the one sent with initialize.
	if req.Extra != nil && req.Extra.TokenInfo != nil {
		return req.Extra.TokenInfo.UserID, true
	}
	// The SSE handler sets no Extra, and shows only in the context.
	return "", streamable(req) || ctx.Value(http.ServerContextKey) != nil
}
