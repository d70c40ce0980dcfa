// Package ask puts one question to the person behind an MCP tool call, in
// either protocol era. It is the machinery under elicit and mcpadapter, and
// works in a tool handler and in receiving middleware alike.
//
// A legacy client (2025-11-25 or older) is asked during the call, and
// [Call.Ask] returns the answer. A modern one (2026-07-28) is sent a result
// with InputRequests and a sealed requestState, and repeats the whole call with
// the answer, which [Call.Resume] reads. One code path serves both:
//
//	call := ask.Call{Request: req, Keys: ring, Audience: name, Tenant: tenant, Principal: id}
//	round, err := call.Resume(ctx)
//	// err != nil: the state is forged, another call's or expired. Refuse it, or ask afresh.
//	if round != nil && round.Answer != nil {
//		// *round.Answer answers the question that was asked with round.Payload.
//	}
//	...
//	answer, retry, err := call.Ask(ctx, question, payload)
//	if retry != nil {
//		return retry, nil // modern: return it unchanged, with no content added
//	}
//	// Legacy, or a client that cannot be asked: answer.Outcome says which.
//
// Resume needs no question: the state holds the form's shape, and the answer
// has been checked against it. So the form may be decided late, inside a
// callback, and the payload (opaque, hidden from the client) is where to keep
// the token that ties an answer to what was shown. Never read
// Params.InputResponses or Params.RequestState yourself: clients can put
// anything there, even on a first call.
//
// # What a state is bound to
//
// The audience, tenant, principal, tool name, arguments (whatever their key
// order and spacing), Call.Subject and an expiry. Any replica with the same
// ring opens it. Without Call.Ledger a state is NOT spent and resumes any number
// of times, so the payload must be a token that its owner accepts only once.
//
// # Clients and callers
//
// [ClientOf] gives the era and the client's name, and says whether it can show
// forms and links, without sending anything. [Identify] says who is calling.
//
// # Answers
//
// Only [Accepted] carries values, each a string that passed its field's rules.
// Silence, a timeout, any error and an accept that does not fit the form are all
// [NoAnswer], with a Cause for the log. That holds for the form as a whole: a
// refusing choice beside a missing required field is NoAnswer too, so mark a
// required text that a refuser may leave blank as MayBeEmpty. A link that the
// person agreed to open is [Opened], which decides nothing.
//
// Messages, titles and descriptions have their invisible characters escaped, and
// a message past [MaxMessage] characters loses its middle, with a note. Line
// feeds are kept for [MaxLines] lines, so quote a caller's values before putting
// them in.
// This package does not look for requests for secrets; elicit does.
//
// # A wrapped handler's own questions
//
// A call has one requestState, so a wrapped handler's state travels inside ours:
//
//	res, err := handler(ctx, call.Inner(round)) // round may be nil
//	if ask.NeedsInput(res) {
//		return call.Carry(res, payload)
//	}
//
// On the retry Resume returns a Round with that payload and a nil Answer, and
// [Call.Inner] gives the handler back its own state and the responses to its own
// requests, and nothing else. Always call the handler through Inner: it also
// hides our state and answers that nobody asked for.
//
// Carry works for legacy clients too when its result is returned from a tool
// handler: go-sdk then asks the client itself, with no deadline, and calls the
// tool again, or gives up without calling it on any error. Middleware never sees
// a legacy result that needs input, because go-sdk has settled it further in.
package ask
