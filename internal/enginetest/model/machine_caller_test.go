package model

import (
	"context"
	"errors"
	"slices"

	"pgregory.net/rapid"

	"github.com/planapply/planapply/approval"
)

// This file draws what callers do.

func (m *machine) drawCall(t *rapid.T) identity {
	if len(m.known) > 0 && rapid.Bool().Draw(t, "the same again") {
		_, r := m.pick(t, func(*request) bool { return true })
		if m.keyed && tenantOf(r.caller) == 0 {
			r.caller = oneOf(t, "caller", 1-r.caller, r.caller)
		}
		r.wording = oneOf(t, "wording", r.wording, r.wording, 1-r.wording)
		return r.identity
	}
	return identity{caller: oneOf(t, "caller", 0, 2, 0, 1), tool: oneOf(t, "tool", pay, label), item: oneOf(t, "item", 0, 1)}
}

func (m *machine) needRoom(t *rapid.T) {
	if len(m.known) == maxRequests {
		t.Skip("enough requests")
	}
}

// client returns the options of a client that answers forms in one way.
func (m *machine) client(form string) *approval.CallOptions {
	if form == "" {
		return &approval.CallOptions{}
	}
	return &approval.CallOptions{Confirm: func(_ context.Context, p approval.Prompt) (approval.Answer, error) {
		isOffer := p.Request.State == approval.StateUnknown
		if isOffer {
			m.said = append(m.said, offerOf(m.numberOf(p.Request.ID)))
		} else {
			m.said = append(m.said, formOf(m.numberOf(p.Request.ID), m.twinIn(p.Request.SameAs)))
		}
		if form == "later" {
			if !isOffer {
				m.knownOf(p.Request.ID).formToken = p.Token
			}
			return approval.Answer{}, nil
		}
		return approval.Answer{Token: p.Token, Decision: approval.Decision(form)}, nil
	}}
}

// hear is outcome for a client that keeps the tokens of pauses.
func (m *machine) hear(res result, err error) approval.Code {
	if e, ok := errors.AsType[*approval.Error](err); ok && e.Continue != "" {
		k := m.knownOf(e.RequestID)
		k.pauseTokens = append(k.pauseTokens, e.Continue)
	}
	return m.outcome(res, err)
}

// drawPauseToken may give opts a token of a request's pauses, and says which.
func (m *machine) drawPauseToken(t *rapid.T, i int, opts *approval.CallOptions) string {
	tokens := m.known[i].pauseTokens
	which := oneOf(t, "pause token", "latest", "latest", "spent", "")
	switch {
	case which == "" || len(tokens) == 0:
		return ""
	case which == "spent" && len(tokens) > 1:
		opts.Continue = tokens[len(tokens)-2]
		return "spent"
	}
	opts.Continue = tokens[len(tokens)-1]
	return "latest"
}

func (m *machine) plan(t *rapid.T) {
	m.needRoom(t)
	id := m.drawCall(t)
	m.do(t, func(gate int) approval.Code {
		p, err := m.op(gate, id.tool).Plan(ctx, callers[id.caller], id.order(), nil)
		if err == nil {
			m.knownOf(p.RequestID).ticket = p.Ticket
			m.said = append(m.said, planOf(m.numberOf(p.RequestID), m.twinIn(p.SameAs)))
		}
		return m.code(err)
	}, func(s *step) approval.Code { return s.plan(id) })
}

func (m *machine) present(t *rapid.T) {
	i, _ := m.pick(t, func(r *request) bool { return !r.ticketless && r.waiting() })
	m.repeatCall(t, i)
}

func (m *machine) presentTicket(t *rapid.T, i int) {
	k := m.known[i]
	r := m.possible[0].requests[i]
	form := oneOf(t, "form", m.forms...)
	opts := m.client(form)
	opts.CallerResolves = m.callerResolves
	token := m.drawPauseToken(t, i, opts)
	answer := ""
	caller := r.caller
	switch oneOf(t, "with", "own token", "", "other token", "other caller", "", "own token") {
	case "own token":
		answer = oneOf(t, "answer", "approve", "reject", "cancel")
		opts.Answer = &approval.Answer{Token: k.formToken, Decision: approval.Decision(answer)}
	case "other token":
		if j := slices.IndexFunc(m.known, func(other known) bool { return other.formToken != "" && other.id != k.id }); j >= 0 {
			opts.Answer = &approval.Answer{Token: m.known[j].formToken, Decision: approval.DecisionApprove}
		}
	case "other caller":
		caller = (caller + oneOf(t, "further on", 2, 1)) % len(callers)
	}
	m.do(t, func(gate int) approval.Code {
		return m.hear(m.op(gate, r.tool).Apply(ctx, callers[caller], k.ticket, opts))
	}, func(s *step) approval.Code {
		if caller != r.caller {
			return approval.ErrInvalidTicket
		}
		s.form = form
		s.callerResolves = opts.CallerResolves
		s.answer = answer
		s.token = token
		return s.tell(s.apply(&s.requests[i]))
	})
}

func (m *machine) run(t *rapid.T) {
	m.needRoom(t)
	m.runCall(t, m.drawCall(t))
}

func (m *machine) runCall(t *rapid.T, id identity) {
	form := oneOf(t, "form", m.forms...)
	if form == "later" {
		form = "cancel" // Only a call with a ticket brings an answer here.
	}
	opts := m.client(form)
	opts.CallerResolves = m.callerResolves
	token := ""
	if latest := *m.possible[0].slot(id); latest != none {
		token = m.drawPauseToken(t, int(latest-1), opts)
	}
	m.do(t, func(gate int) approval.Code {
		return m.hear(m.op(gate, id.tool).Run(ctx, callers[id.caller], id.order(), opts))
	}, func(s *step) approval.Code {
		s.form = form
		s.callerResolves = opts.CallerResolves
		s.token = token
		return s.tell(s.run(id))
	})
}

// intrude makes a call that an unknown or paused request may be in the way of.
func (m *machine) intrude(t *rapid.T) {
	m.needRoom(t)
	_, r := m.pick(t, (*request).claimed)
	r.wording = 1 - r.wording
	r.caller = oneOf(t, "caller", r.caller, 1, 2, 0)
	m.world.finding = oneOf(t, "finding", approval.RanYes, approval.RanMaybe, approval.RanNo)
	m.runCall(t, r.identity)
}

// comeBack repeats the call of a request that has not ended.
func (m *machine) comeBack(t *rapid.T) {
	suits := (*request).unfinished
	if m.possible[0].count((*request).claimed) > 0 && !rarely(t, "a waiting one") {
		suits = (*request).claimed
	}
	i, _ := m.pick(t, suits)
	m.world.ending = oneOf(t, "ending", m.endings...)
	m.repeatCall(t, i)
}

func (m *machine) repeatCall(t *rapid.T, i int) {
	switch r := m.possible[0].requests[i]; {
	case m.known[i].ticket != "":
		m.presentTicket(t, i)
	case r.ticketless && len(m.known) < maxRequests:
		m.runCall(t, r.identity)
	}
}

func (m *machine) resume(t *rapid.T) {
	i, r := m.pick(t, (*request).unfinished)
	m.do(t, func(gate int) approval.Code {
		return m.hear(m.op(gate, r.tool).Resume(ctx, m.known[i].id))
	}, func(s *step) approval.Code {
		s.resuming = true
		return s.tell(s.apply(&s.requests[i]))
	})
}

func (m *machine) withdraw(t *rapid.T) {
	i, r := m.pick(t, func(r *request) bool { return r.waiting() && (r.heldForm != 0 || m.forms[0] != "later") })
	caller := (r.caller + oneOf(t, "further on", 0, 0, 0, 2, 1)) % len(callers)
	m.do(t, func(gate int) approval.Code {
		return m.code(m.gates[gate].Withdraw(ctx, m.known[i].id, callers[caller]))
	}, func(s *step) approval.Code { return s.withdraw(&s.requests[i], caller) })
	if r.heldForm == 0 {
		return
	}
	// The form is still on the user's screen.
	k := m.known[i]
	no := &approval.CallOptions{Answer: &approval.Answer{Token: k.formToken, Decision: approval.DecisionReject}}
	m.do(t, func(gate int) approval.Code {
		return m.hear(m.op(gate, r.tool).Apply(ctx, callers[r.caller], k.ticket, no))
	}, func(s *step) approval.Code {
		s.answer = "reject"
		return s.tell(s.apply(&s.requests[i]))
	})
}

// work meets no fault, since a worker does not say what has failed.
func (m *machine) work(t *rapid.T) {
	_, r := m.pick(t, func(r *request) bool {
		return r.state == approval.StateApproved || r.state == approval.StateUnknown && m.reconciles
	})
	opts := &approval.WorkOptions{OnlyPending: !rarely(t, "all approved")}
	m.compare(t, func(gate int) approval.Code {
		workAWhile(m.op(gate, r.tool), opts)
		return done
	}, func(s *step) approval.Code { return s.work(r.tool, opts.OnlyPending) })
}
