package model

import (
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/planapply/planapply/approval"
)

// This file draws what reviewers and operators do, and how the world changes.

// drawSetup gives a sequence a character of its own. One that drew from everything
// at each step would seldom get as far as a second claim.
func (m *machine) drawSetup(t *rapid.T) {
	m.once = rapid.Bool().Draw(t, "once")
	m.keyed = rapid.Bool().Draw(t, "keyed")
	m.locks = rapid.Bool().Draw(t, "locks")
	m.reconciles = rapid.Bool().Draw(t, "reconciles")
	m.callerResolves = rapid.Bool().Draw(t, "caller resolves")
	m.forms = oneOf(t, "forms",
		[]string{"approve", "later", "", "cancel", "reject"},
		[]string{""},
		[]string{"later", "cancel", "approve"})
	m.endings = oneOf(t, "endings",
		[]string{"pause", "unknown", "ok"},
		[]string{"unknown", "pause", "error", "partial"},
		[]string{"ok", "unknown", "ok", "error", "not applied", "partial", "panic", "pause"})
	m.world.ending = m.endings[0]
	m.world.idempotent = !rarely(t, "not idempotent")
	m.world.verdict = oneOf(t, "verdict", "ask", "allow")
	if rapid.Bool().Draw(t, "a rule") {
		m.toggleRule(t, 0)
	}
}

func drawReviewer(t *rapid.T) reviewer {
	return reviewer{voter: oneOf(t, "voter", kim, sam, itsCaller), foreign: oneOf(t, "foreign", false, false, false, false, false, true, false)}
}

func (m *machine) vote(t *rapid.T) {
	i, r := m.pick(t, (*request).waiting)
	rv := drawReviewer(t)
	decision := oneOf(t, "decision", "approve", "approve", "approve", "reject", "overrule")
	review := approval.Review{By: rv.of(r.caller), Overrule: decision == "overrule"}
	shown := oneOf(t, "shown", m.known[i].sameAs, none, m.known[i].sameAs, 1)
	if shown != none {
		review.Repeats = m.known[shown-1].id
	}
	m.do(t, func(gate int) approval.Code {
		if decision == "approve" {
			return m.code(m.gates[gate].Approve(ctx, m.known[i].id, review))
		}
		return m.code(m.gates[gate].Reject(ctx, m.known[i].id, review))
	}, func(s *step) approval.Code {
		if decision == "approve" {
			return s.approve(&s.requests[i], rv, shown)
		}
		return s.reject(&s.requests[i], rv, review.Overrule)
	})
	if m.possible[0].requests[i].state != approval.StateApproved || rapid.Bool().Draw(t, "its caller stays away") {
		return
	}
	m.repeatCall(t, i)
	if m.possible[0].requests[i].claimed() {
		m.loseAuthorityOf(t, i)
	}
}

func (m *machine) resolve(t *rapid.T) {
	i, r := m.pick(t, (*request).claimed)
	rv := drawReviewer(t)
	to := oneOf(t, "to", approval.StateFailed, approval.StateApplied)
	m.do(t, func(gate int) approval.Code {
		return m.code(m.gates[gate].Resolve(ctx, m.known[i].id, to, by(rv.of(r.caller))))
	}, func(s *step) approval.Code { return s.resolve(&s.requests[i], rv, to) })
}

// browse checks that a caller and a reviewer each see all that is theirs, and no more.
func (m *machine) browse(t *rapid.T) {
	caller := rapid.IntRange(0, len(callers)-1).Draw(t, "caller")
	var own, reviewable []string
	for i, k := range m.known {
		r := m.possible[0].requests[i]
		if r.state != pruned && r.caller == caller {
			own = append(own, k.id)
		}
		if r.state != pruned && tenantOf(r.caller) == tenantOf(caller) && m.world.barred != kim {
			reviewable = append(reviewable, k.id)
		}
	}
	idsIn := func(v approval.View) (ids []string) {
		for _, r := range m.list(v) {
			ids = append(ids, r.ID)
		}
		return ids
	}
	require.ElementsMatch(t, own, idsIn(m.gates[1].AsCaller(callers[caller])))
	require.ElementsMatch(t, reviewable, idsIn(m.gates[1].AsReviewer(kim.of(caller))))
}

func (m *machine) change(t *rapid.T) {
	w := &m.world
	w.ending = oneOf(t, "ending", m.endings...)
	w.planFails = oneOf(t, "plan fails", false, false, false, false, false, true, false)
	w.finding = oneOf(t, "finding", approval.RanMaybe, approval.RanYes, approval.RanNo, "")
	w.barred = nobody
	switch oneOf(t, "and", "price", "policy", "deploy", "nothing") {
	case "policy":
		w.verdict = oneOf(t, "verdict", "allow", "ask", "quorum", "deny")
	case "price":
		item := oneOf(t, "item", 0, 1)
		w.prices[item] = w.prices[item]%4 + 1
	case "deploy":
		w.idempotent = !w.idempotent
	}
}

// loseAuthority takes away something that a request rests on, before its caller comes back.
func (m *machine) loseAuthority(t *rapid.T) {
	i, _ := m.pick(t, func(r *request) bool { return r.claimed() || r.state == approval.StateApproved })
	m.loseAuthorityOf(t, i)
}

func (m *machine) loseAuthorityOf(t *rapid.T, i int) {
	r := m.possible[0].requests[i]
	approver := slices.IndexFunc(r.votes[:], func(v vote) bool { return v.cast })
	switch {
	case r.paused() && r.retried:
		m.world.idempotent = false
	case approver >= 0:
		m.world.barred = voter(approver)
	case rarely(t, "the rule's author"):
		m.world.barred = sam
	default:
		m.toggleRule(t, tenantOf(r.caller))
	}
	m.repeatCall(t, i)
}

// wait moves the clock and mostly does not look, so that the next call is the
// one to meet an expiry.
func (m *machine) wait(t *rapid.T) {
	now := m.minute.Add(oneOf[int64](t, "minutes", 1, lease, 2, ticketTTL, nagWindow, onceWindow, budgetWindow-1, approvalTTL, sameWindow))
	// Until a reader or the upkeep notices, an expired request counts as open,
	// and a pause that has lapsed has no time of ending.
	mustLook := m.possible[0].count((*request).paused) > 0
	for caller := range callers {
		mustLook = mustLook || m.possible[0].full(caller)
	}
	if mustLook {
		m.look()
	}
	for i := range m.possible {
		m.possible[i].age(now)
	}
}

func (m *machine) administer(t *rapid.T) {
	if !rarely(t, "prune") {
		m.toggleRule(t, oneOf(t, "tenant", 0, 1))
		return
	}
	opts := &approval.PruneOptions{RequestsBefore: m.now().Add(time.Minute), EventsBefore: m.now().Add(-approvalTTL * time.Minute)}
	m.do(t, func(gate int) approval.Code {
		_, err := m.gates[gate].Prune(ctx, opts)
		return m.code(err)
	}, (*step).prune)
	m.requireIntactTrail()
}

func (m *machine) toggleRule(t *rapid.T, tenant int) {
	author := approval.Principal{ID: "sam", Tenant: tenants[tenant]}
	m.do(t, func(gate int) approval.Code {
		if m.possible[0].rules[tenant] {
			return m.code(m.gates[gate].RevokeRule(ctx, m.ruleIDs[tenant], author))
		}
		_, err := m.gates[gate].AddRule(ctx, author, "*", nil)
		return m.code(err)
	}, func(s *step) approval.Code { return s.toggleRule(tenant) })
}
