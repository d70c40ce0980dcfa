// Package mcpadapter puts gated tools on a go-sdk MCP server. Make an [Adapter]
// with [New], and then choose a way in for each dangerous tool:
//
//	a := mcpadapter.New(server, gate, nil)
//	mcpadapter.AddPair(a, refund, nil)           // refund_plan and refund_apply
//	mcpadapter.AddSingle(a, closeAccount, nil)   // one tool that plans, asks and applies
//	mcpadapter.AddGuarded(a, tool, handler, nil) // in place of mcp.AddTool
//
// [Adapter.Wrap] guards an untyped handler, and [Adapter.Protect] gates, by name
// or by annotation, tools that are registered elsewhere. [NewHTTPHandler] serves
// both eras of MCP at one address: legacy clients, of protocol 2025-11-25 and
// older, and modern ones.
//
// An adapter keeps no state about calls and starts no goroutine, so a server can
// be built for each request over one long-lived [approval.Gate].
//
// The rest of this comment says what goes over the wire, for those who write a
// client or debug one.
//
// # Calls and replies
//
// Each gated tool has _meta["planapply/gate"], which is "plan", "apply",
// "single", "guarded" or "advisory". The tools that the adapter makes give their
// reply twice, as structured content and as JSON text, since some clients show
// the model only one of the two. [AddPair] lists the fields.
//
// Whatever does not succeed is an error result. It has text only, which says what
// happened, whether anything ran and what to do next. Its
// _meta["planapply/outcome"] holds the "code" and, where they apply, the
// "request_id" and "same_as". If the caller lacks scopes, "scope" names them,
// with spaces between.
//
// The audit trail records the client's name. If the call has a W3C traceparent,
// in _meta or in its HTTP headers, the trace id is recorded as the task.
//
// # Forms
//
// A call that needs a person shows a form in the caller's client, or waits in the
// gate's queue for a reviewer. The form has a required "decision" with no
// default: "reject", "approve", and "approve_always" where a standing rule could
// cover the call. Its "comment" is optional and reaches the model. A verdict that
// asks for a typed phrase adds "confirm". To reject such a form, decline it or
// leave "confirm" empty: go-sdk discards a legacy client's reply that lacks the
// field, and the request stays pending.
//
// A legacy client is asked during the call, for [Options.FormTimeout] at most. A
// modern client gets an input request, and has ten minutes to repeat the call
// with its answer. The answer counts once, and only with the sealed requestState,
// which is bound to the server, caller, tool and arguments. If that state has
// expired the person is asked again, though a late rejection still counts. Any
// other state gets the JSON-RPC error -32602, and nothing runs. That includes a
// state from before a restart, if the gate has no lasting key.
//
// # Replies that are too large
//
// A go-sdk client ends its session on a message of more than 16 MiB, and a reply
// that has its JSON twice gets there at about 8 MB. Such a reply is shortened and
// says what it leaves out. Its _meta["planapply/shortened"] has the "bytes" of
// the whole. Only the model's view is cut: a ticket still stands for the whole
// effect.
//
//   - A plan, or the result in check_status, is replaced by {shortened, outline}:
//     a sentence, and up to 100 lines that sample each field.
//   - The result of an apply or single tool is left out, and outlined in "note".
//   - A guarded handler's result, or an error, keeps the start of each text.
//     Structured content stays whole if it then fits, and is otherwise outlined
//     as text.
//   - A resource keeps its first rows, and gains "more" and "shortened".
//
// The TypeScript clients throw on a success that has an output schema and no
// structured content, so keep a guarded tool's structured content under the
// limit. Over stdio their own default limit is lower, 10 MiB.
package mcpadapter
