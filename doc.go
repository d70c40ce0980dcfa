// Package planapply makes the dangerous tools of an MCP server run at most
// once, exactly as shown, for the caller who planned them, and only after the
// approval that they need.
//
// A model plans with a read-only tool and gets a sealed ticket. A person
// approves the computed effect where policy asks for it. The write tool takes
// that ticket and nothing else that matters. On any doubt nothing runs, and
// the model is told what to do next.
//
// This package holds no code. There are three ways in: write an action, guard
// a handler that you have, or put "planapply proxy" in front of a server in any
// language. The guide walks through the first two:
// https://github.com/planapply/planapply/blob/main/docs/guide.md.
//
// Most programs need two packages:
//
//   - [github.com/planapply/planapply/approval] has the gate: actions,
//     verdicts, reviewers, rules, budgets and the audit trail.
//   - [github.com/planapply/planapply/mcpadapter] puts actions on a go-sdk
//     server, and guards the tools that it already has.
//
// To keep requests across restarts and replicas, add approval/sqlitestore or
// approval/pgstore. To reach reviewers outside the chat, add approval/reviewui,
// approval/webhook or approval/slack, or use cmd/planapply. To let operators
// change the policy without a deploy, add approval/policy. For metrics and
// spans, add approval/approvalotel. To run the proxy inside your own program,
// use mcpadapter/proxy.
//
// For tests, approval/approvaltest checks a policy in-process,
// mcpadapter/mcptest connects scripted clients to your server, and
// approval/store/storetest checks a store of your own.
//
// Four packages also work alone: ticket seals single-use tickets, risk scores
// a call, elicit asks a person one question over MCP, and toolcheck lints any
// server's tools and writes a client's permission rules.
package planapply
