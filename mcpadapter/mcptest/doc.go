// Package mcptest connects a scripted client to your own MCP server, with no
// network and no sleeping. [Connect] as a principal, then [Client.Call] a tool
// with one [Answer] for each form that you expect:
//
//	c := mcptest.Connect(t, server, ana, nil)
//	plan := c.Call("refund_plan", RefundArgs{Order: "A-17"})
//	res := c.Call("refund_apply", plan.ApplyArgs(), mcptest.Decline())
//	// res.Code == approval.ErrRejected, and res.Prompts[0] is the form.
//
// [Misbehave] tries a range of faulty and dishonest clients on one tool, and
// fails the test if its effect runs when it should not.
//
// The server is the production one, middleware included, and has no test mode:
// identity reaches it the way a verified bearer token does, beside the message
// and not in it. Everything here also works inside a testing/synctest bubble.
package mcptest
