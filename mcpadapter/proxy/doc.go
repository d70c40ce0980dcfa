// Package proxy puts a gate in front of another MCP server, whatever language
// that is written in. It is what "planapply proxy" runs.
//
//	gate, err := approval.New(ctx, &approval.Options{Name: "files", Store: store})
//	...
//	upstream := proxy.Upstream{Command: []string{"npx", "-y", "@modelcontextprotocol/server-filesystem", dir}}
//	err = proxy.Serve(ctx, &mcp.StdioTransport{}, gate, upstream, nil)
//
// A tool passes only if it is marked read-only and its name is not of high risk.
// Every other call needs a person, unless the gate's policy file says otherwise.
// That file also gives previews and pins. Everything else is relayed as it was
// written, and the client and the upstream may each speak either era of MCP.
//
// The manual is at https://github.com/planapply/planapply/blob/main/docs/proxy.md.
package proxy
