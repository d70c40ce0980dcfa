// Package proxy puts a gate in front of another MCP server, the upstream,
// whatever language that is written in. [Serve] is what "planapply proxy" runs:
//
//	gate, err := approval.New(ctx, &approval.Options{Name: "files", Store: store})
//	...
//	upstream := proxy.Upstream{Command: []string{"npx", "-y", "@modelcontextprotocol/server-filesystem", dir}}
//	err = proxy.Serve(ctx, &mcp.StdioTransport{}, gate, upstream, nil)
//
// The manual is at
// https://github.com/planapply/planapply/blob/main/docs/proxy.md.
//
// # What is gated
//
// A tool passes only if it is marked read-only and its name is not of high risk.
// Every other call needs a person, unless the gate's policy file says otherwise.
// Its arguments are treated as by [mcpadapter.Adapter.Protect], whose environment
// variables apply too. A waiting request goes stale if its tool's definition
// changes.
//
// An identical call within a minute of a success gets already_applied, unless the
// tool is marked idempotent. For ten minutes, or the "once" of the tool's entry in
// the policy file, a repeat needs a person who is told that it is one, even if
// a rule allows the call. A tool that would pass but for its entry has neither
// default, so it can be read again at once.
//
// A call fails if the upstream answers it with an error, which is passed on. It
// is unknown if no answer comes: the gate's Timeout passes, an HTTP request
// fails, the upstream goes away, or the proxy is stopped first. Cancelling a
// gated call that has been sent does not stop it.
//
// The proxy adds check_status and withdraw_request. If the upstream has a tool of
// either name, the proxy's own starts with "planapply_". The gate's resources can
// be read, but are not listed.
//
// # Previews
//
// A preview from the policy file is made before a person is asked, and again
// before the call runs. None is made for a call that is denied or breaks the
// tool's schema. One that gets no answer is plan_failed.
//
// A "set" preview calls the same tool, and its error result is plan_failed too. A
// call that already has those values is itself the preview, and passes. A "tool"
// preview reads the state that the call will replace. Its error result counts as
// that state, as for a file that does not exist yet.
//
// Serve refuses to start if a "set" key is not a declared argument of that type,
// or if a "tool" does not pass. If that comes about later, the previewed tool is
// hidden.
//
// # What is relayed
//
// Everything else is relayed as it was written, unknown fields and large numbers
// included: lists and their pages, resources, prompts, completion, notifications,
// progress, cancellation, and the upstream's own forms, sampling and roots. The
// upstream is told the client's name and capabilities. Each side may speak any
// protocol version. These are the exceptions:
//
//   - A tool that the upstream does not list cannot be called.
//   - A legacy upstream (2025-11-25 or older) can put a question to a modern
//     client only during a call, so one that is asked between calls waits for the
//     next.
//   - Tasks work only if both sides are legacy or both are modern. A gated call
//     that starts a task is applied once the upstream has taken it.
package proxy
