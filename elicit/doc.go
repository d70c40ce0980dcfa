// Package elicit asks the person behind an MCP tool call one question. Call
// [Confirm] for a yes or a no, from a go-sdk tool handler or receiving
// middleware:
//
//	answer, retry, err := elicit.Confirm(ctx, req, "Delete 3 drafts?", nil)
//	if retry != nil || err != nil {
//		return retry, nil, err
//	}
//	if answer.Outcome != elicit.Accepted {
//		return nil, nil, fmt.Errorf("nothing was deleted: %s", answer.Outcome)
//	}
//
// [Ask] shows a form of your own, or a link. A call gets one question, with as
// many fields as it needs.
//
// Both work in every protocol version. A client of 2025-11-25 or older is asked
// while the call waits. A newer one is sent the retry result, and repeats the
// call with the answer. The handler then runs from the top again, so it must
// cause no effect before it asks. It must also ask the same question: if the
// wording has changed, the person is asked again.
//
// An answer counts once, for the caller, tool, arguments and question that it was
// given to, and for a limited time. One that nobody asked for is ignored.
// Replicas that can receive each other's retries must share [Options.Keys] and
// [Options.Ledger].
//
// No server can tell a person's answer from one that the client made up. Where
// that matters, have someone other than the caller approve: see package approval.
package elicit
