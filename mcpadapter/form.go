package mcpadapter

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/ask"
	"github.com/planapply/planapply/internal/glob"
	"github.com/planapply/planapply/ticket"
)

// A memo is what one round seals for the next. One field is set. The state
// around it can be sent again, so each is harmless the second time: the engine
// spends tokens, and a link decides nothing.
type memo struct {
	Form     string `json:"f,omitempty"` // The token of the prompt that was shown.
	Link     string `json:"l,omitempty"` // The request whose page was offered.
	Continue string `json:"c,omitempty"` // The token of a paused handler.
}

func (m memo) encode() []byte {
	data, _ := json.Marshal(m) // Strings always encode.
	return data
}

func (x *exchange) asker() ask.Call {
	a := x.adapter
	return ask.Call{
		Request: x.req, Keys: a.engine.Keys, Now: a.engine.Now, Timeout: a.opts.FormTimeout,
		Audience: a.engine.Name, Tenant: x.who.Tenant, Principal: x.who.ID, Subject: "mcpadapter",
	}
}

// drive makes an engine call that may need a person, and puts its questions to
// the client. If it sets x.retry, its results do not matter.
func drive[R any](ctx context.Context, x *exchange, call func(context.Context) (R, error)) (R, error) {
	x.adapter.offered.Enable(x.action) // Another server of the gate may hide this tool, but this one offers it.
	earlier := x.earlier
	if x.showsForms() {
		x.opts.Confirm = x.confirm
	}
	if earlier.Link == "" {
		res, err := call(ctx)
		e, ok := errors.AsType[*approval.Error](err)
		if !ok || !e.Queued || earlier.Form != "" || !x.offerLink(ctx, e.RequestID) {
			return res, err
		}
		x.awaitReviewer(ctx, e.RequestID)
	} else if x.round.Answer.Outcome == ask.Opened {
		x.awaitReviewer(ctx, earlier.Link)
	}
	// The wait has used up some of the client's patience.
	patience := x.adapter.engine.Patience
	ctx, cancel := context.WithTimeout(ctx, max(patience-time.Since(x.began), patience/10))
	defer cancel()
	return call(ctx)
}

// resume takes up what an earlier round left. After an expired state the call
// goes on as a first one. Any other state that does not open is refused.
func (x *exchange) resume(ctx context.Context) error {
	round, err := x.asker().Resume(ctx)
	switch {
	case errors.Is(err, ticket.ErrExpired):
		x.opts.Answer = x.lateRejection(ctx)
		return nil
	case err != nil:
		return x.refuseState(ctx)
	case round == nil:
		return nil
	case json.Unmarshal(round.Payload, &x.earlier) != nil:
		return x.refuseState(ctx)
	}
	x.round = round
	x.opts.Continue = x.earlier.Continue
	if x.earlier.Form != "" {
		x.opts.Answer = new(x.answer(ctx, x.earlier.Form, *round.Answer))
	}
	return nil
}

// refuseState audits a state that is forged, damaged or another call's, and
// returns the protocol's error for it. An honest client gets here too, when the
// server has lost the key that sealed its state. That cannot be told from a
// forgery, and asking afresh would drop a "no" that came with it.
func (x *exchange) refuseState(ctx context.Context) error {
	const cause = "the requestState is not one that this server issued for this call, or the server has restarted with a new key"
	_ = x.refuse(ctx, approval.ErrInvalidArguments, cause) // For the audit trail alone.
	return &jsonrpc.Error{
		Code:    jsonrpc.CodeInvalidParams,
		Message: cause + ". Nothing ran in this call. If the user still wants it, make the call again without requestState.",
	}
}

// lateRejection returns the answer to an expired form if it is a no. Dropping
// that would make it a plain call, which runs what a reviewer approved meanwhile.
func (x *exchange) lateRejection(ctx context.Context) *approval.Answer {
	call := x.asker()
	call.Now = func() time.Time { return time.Unix(1, 0) }
	var m memo
	round, err := call.Resume(ctx)
	if err != nil || json.Unmarshal(round.Payload, &m) != nil || m.Form == "" {
		return nil
	}
	if a := x.answer(ctx, m.Form, *round.Answer); a.Decision == approval.DecisionReject {
		return &a
	}
	return nil
}

func (x *exchange) showsForms() bool {
	o := &x.adapter.opts
	return x.client.Forms && !o.DisableForms && !matches(o.DisableFormsFor, x.client.Name)
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool { return glob.Match(p, name) })
}

// confirm shows the engine's prompt as a form.
func (x *exchange) confirm(ctx context.Context, p approval.Prompt) (approval.Answer, error) {
	asker := x.asker()
	if x.asked { // A legacy client waits for both forms in one call.
		asker.Timeout = max(asker.Timeout-time.Since(x.began), asker.Timeout/10)
	}
	x.asked = true
	reply, retry, err := asker.Ask(ctx, form(p), memo{Form: p.Token}.encode())
	if err != nil || retry != nil {
		x.retry = retry
		return approval.Answer{}, err
	}
	return x.answer(ctx, p.Token, reply), nil
}

// howToAnswer is needed because a client's Accept button looks like an approval.
const howToAnswer = "Choose a decision before you accept this form. Accepting alone approves nothing."

func form(p approval.Prompt) ask.Question {
	decision := ask.Field{Name: "decision", Title: "Decision"}
	for _, choice := range p.Choices {
		decision.Choices = append(decision.Choices, string(choice))
	}
	q := ask.Question{Message: p.Text + "\n" + howToAnswer, Fields: []ask.Field{decision}}
	if phrase := p.Request.Phrase; phrase != "" {
		// Someone who rejects need not type it.
		q.Fields = append(q.Fields, ask.Field{Name: "confirm", Title: "Confirm", Description: "To approve, type: " + phrase, MayBeEmpty: true})
	}
	q.Fields = append(q.Fields, ask.Field{Name: "comment", Title: "Comment", Description: "Optional. The agent will read it.", Optional: true})
	return q
}

// answer turns a client's reply into the engine's terms. All but a filled-in
// form and a decline is no decision.
func (x *exchange) answer(ctx context.Context, token string, reply ask.Answer) approval.Answer {
	a := approval.Answer{Token: token}
	switch reply.Outcome {
	case ask.Accepted:
		a.Decision, a.Reason, a.Phrase = approval.Decision(reply.Values["decision"]), reply.Values["comment"], reply.Values["confirm"]
	case ask.Declined: // Some clients send this with nothing shown, so it is put down to the client.
		a.Decision, a.Reason = approval.DecisionReject, "the client declined the form"
	case ask.NoAnswer:
		x.adapter.engine.Logger.WarnContext(ctx, "planapply: a form got no usable answer",
			slog.String("tool", x.action), slog.Any("error", reply.Cause))
	}
	return a
}

// offerLink offers a request's review page, and reports whether the user has
// agreed, in this round, to open it. That approves nothing.
func (x *exchange) offerLink(ctx context.Context, requestID string) bool {
	link := x.adapter.link(requestID)
	if link == "" || !x.client.URLs {
		return false
	}
	r, err := x.adapter.gate.AsCaller(x.who).Get(ctx, requestID)
	if err != nil {
		return false // The pending result still has the link.
	}
	q := ask.Question{URL: link, Message: "Review " + r.Tool + "? " + r.Summary +
		"\nIt waits for approval on this page. Opening the page approves nothing."}
	reply, retry, err := x.asker().Ask(ctx, q, memo{Link: requestID}.encode())
	if err != nil {
		x.adapter.fault(ctx, "offering the review page failed", x.action, err)
	}
	x.retry = retry
	return reply.Outcome == ask.Opened
}

// awaitReviewer returns when the request is decided or the call's time is up.
func (x *exchange) awaitReviewer(ctx context.Context, requestID string) {
	ctx, cancel := context.WithDeadline(ctx, x.began.Add(x.adapter.opts.FormTimeout))
	defer cancel()
	// The engine call that follows reads the request again, and reports any fault.
	_, _ = x.adapter.gate.AsCaller(x.who).Wait(ctx, requestID)
}
