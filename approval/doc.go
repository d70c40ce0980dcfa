// Package approval runs a dangerous call at most once, exactly as it was
// shown, for the caller who planned it, and only after the approval it needs.
//
// Make a [Gate] with [New], describe the call as an [Action], and join them
// with [Bind]. [Op.Plan] computes the effect and returns a ticket, and
// [Op.Apply] trades the ticket for the result; [Op.Run] does both. People
// decide with [Gate.Approve] and [Gate.Reject], and read requests, rules,
// budgets and the audit trail through a [View].
//
// A caller that comes back later uses [Gate.Status] and [Gate.Withdraw].
// [Op.Work] runs what is approved after its caller has left, and [Action.Once]
// keeps an effect that is planned twice from happening twice.
//
// Every refusal is an [*Error] whose text tells a model what happened, whether
// anything ran and what to do next. [State] describes the life of a request.
//
// The package knows nothing of MCP; package mcpadapter puts actions on a server.
package approval
