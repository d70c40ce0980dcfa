package model

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/planapply/planapply/approval"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line overrides.
	for name, value := range map[string]string{"seed": "1", "checks": "200", "steps": "60", "nofailfile": "true"} {
		if err := flag.Set("rapid."+name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestEngineFollowsTheModel(t *testing.T) {
	heard := map[approval.Code]int{}
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			m := &machine{rig: newRig(t), possible: []reference{{}}, heard: heard}
			defer m.close()
			t.Repeat(map[string]func(*rapid.T){
				"plan": m.plan, "apply": m.present, "apply again": m.present, "run": m.run, "run again": m.run,
				"resume": m.resume, "vote": m.vote, "vote again": m.vote, "resolve": m.resolve,
				"change": m.change, "wait": m.wait, "administer": m.administer,
			})
			m.requireNoLeak()
			m.requireIntactTrail()
		})
	})
	if t.Log(heard); testing.Short() {
		return // Too few sequences to reach every outcome.
	}
	for _, code := range []approval.Code{
		done, replayed, approval.ErrPlanFailed, approval.ErrInvalidTicket, approval.ErrExpired, approval.ErrAlreadyApplied,
		approval.ErrPending, approval.ErrRejected, approval.ErrDenied, approval.ErrOverBudget, approval.ErrStale,
		approval.ErrBusy, approval.ErrFailed, approval.ErrUnknown, approval.ErrUnavailable,
	} {
		require.NotZero(t, heard[code], "the run never reached %s", code)
	}
}

// A machine makes each call on the engine and on every reference that agrees
// with all it has seen so far. At least one must go on agreeing.
type machine struct {
	*rig
	possible []reference
	known    []known // In the references' order.
	ruleID   string
	prompted bool
	heard    map[approval.Code]int
}

// known is what a client keeps of a request.
type known struct{ id, ticket, token string }

// A sight is what can be seen from outside after a call.
type sight struct {
	Requests []string
	Used     [2]int64
	Rule     bool
}

func describe(state approval.State, runs int) string { return fmt.Sprintf("%s, ran %d", state, runs) }

func (m *machine) look() sight {
	s := sight{Used: m.used()}
	states := map[string]approval.State{}
	for _, r := range m.requests() {
		states[r.ID] = r.State
		if m.index(r.ID) < 0 {
			m.known = append(m.known, known{id: r.ID})
		}
	}
	for _, k := range m.known {
		s.Requests = append(s.Requests, describe(states[k.id], len(m.entries(k.id))))
	}
	rules, err := m.gates[0].AsOperator().Rules(ctx)
	require.NoError(m.t, err)
	if s.Rule = len(rules) > 0; s.Rule {
		m.ruleID = rules[0].ID
	}
	return s
}

func (m *machine) index(id string) int {
	return slices.IndexFunc(m.known, func(k known) bool { return k.id == id })
}

func (m *machine) expect(ref reference) string {
	s := sight{Used: ref.used(m.minute.Load()), Rule: ref.rule}
	for _, r := range ref.requests[:ref.n] {
		s.Requests = append(s.Requests, describe(r.state, r.runs))
	}
	return fmt.Sprintf("%q", fmt.Sprint(s))
}

// do makes a call on either gate, perhaps with a fault, and holds it to the model.
func (m *machine) do(t *rapid.T, call func(gate int) approval.Code, model func(*step) approval.Code) {
	f := rapid.SampledFrom(faults).Draw(t, "fault")
	m.store.arm(f, rapid.SampledFrom([]int{0, 0, 1, 0, 2, 0, 3, 4}).Draw(t, "at write"))
	m.prompted = false
	code := call(rapid.IntRange(0, 1).Draw(t, "gate"))
	m.rest()
	faulted := m.store.flush()
	m.heard[code]++
	seen := fmt.Sprintf("%q", fmt.Sprint(m.look()))
	t.Logf("heard %s, fault reached: %v, %s", code, faulted, seen)

	var next []reference
	var wanted []string
	for _, ref := range m.possible {
		s := &step{reference: ref, world: m.world, now: m.minute.Load(), stops: []reference{ref}}
		want := model(s)
		wanted = append(wanted, fmt.Sprintf("%s, form shown: %v, %s", want, s.prompted, m.expect(s.reference)))
		var ends []reference
		switch {
		case code == want && m.prompted == s.prompted:
			if ends = append(ends, s.reference); faulted && s.unnoted != nil {
				ends = append(ends, *s.unnoted)
			}
		case code == approval.ErrUnavailable && faulted:
			ends = s.stops
		}
		for _, end := range ends {
			if m.expect(end) == seen && !slices.Contains(next, end) {
				next = append(next, end)
			}
		}
	}
	if len(next) == 0 {
		t.Fatalf("the engine gave %s, form shown: %v, %s\nthe model wants %v", code, m.prompted, seen, wanted)
	}
	for i, r := range next[0].requests[:next[0].n] {
		if r.runs > m.possible[0].requests[i].runs {
			m.checkEffect(m.known[i].id, r)
		}
	}
	m.possible = next
}

func (m *machine) checkEffect(id string, want request) {
	req, err := m.gates[0].AsOperator().Get(ctx, id)
	require.NoError(m.t, err)
	for _, e := range m.entries(id) {
		require.Equal(m.t, entry{sale{want.item, want.cents}, req.IdempotencyKey}, e)
	}
	m.requireAudited(req)
}

func rarely(t *rapid.T, what string) bool { return rapid.IntRange(0, 4).Draw(t, what) == 4 }

// pick draws a request that suits, the newest most often.
func (m *machine) pick(t *rapid.T, suits func(i int, r request) bool) (int, request) {
	var found []int
	for i := len(m.known) - 1; i >= 0; i-- {
		if suits == nil || suits(i, m.possible[0].requests[i]) {
			found = append(found, i)
		}
	}
	if len(found) == 0 {
		t.Skip("no such request")
	}
	i := rapid.SampledFrom(found).Draw(t, "request")
	return i, m.possible[0].requests[i]
}

func (m *machine) drawCall(t *rapid.T) identity {
	if len(m.known) == maxRequests {
		t.Skip("enough requests")
	}
	if len(m.known) > 0 && rapid.Bool().Draw(t, "the same again") {
		_, r := m.pick(t, nil)
		return r.identity
	}
	return identity{rapid.IntRange(0, 1).Draw(t, "caller"), rapid.SampledFrom(tools).Draw(t, "tool"), rapid.IntRange(0, 1).Draw(t, "item")}
}

// client returns the options of a client that answers forms in one way.
func (m *machine) client(form string) *approval.CallOptions {
	if form == "" {
		return &approval.CallOptions{}
	}
	return &approval.CallOptions{Confirm: func(_ context.Context, p approval.Prompt) (approval.Answer, error) {
		if m.prompted = true; form == "later" {
			m.known[m.index(p.Request.ID)].token = p.Token
			return approval.Answer{}, nil
		}
		return approval.Answer{Token: p.Token, Decision: approval.Decision(form)}, nil
	}}
}

func (m *machine) plan(t *rapid.T) {
	id := m.drawCall(t)
	m.do(t, func(gate int) approval.Code {
		p, err := m.ops[gate][id.tool].Plan(ctx, principal(callers[id.caller]), order{id.item}, nil)
		if err == nil {
			m.known = append(m.known, known{id: p.RequestID, ticket: p.Ticket})
		}
		return m.code(err)
	}, func(s *step) approval.Code { return s.plan(id) })
}

func (m *machine) present(t *rapid.T) {
	all := rarely(t, "of any state")
	i, r := m.pick(t, func(i int, r request) bool { return m.known[i].ticket != "" && (all || r.waiting() || r.claimed()) })
	form := rapid.SampledFrom([]string{"approve", "later", "", "cancel", "reject"}).Draw(t, "form")
	opts, answer, caller := m.client(form), "", r.caller
	switch rapid.SampledFrom([]string{"own token", "", "other token", "other caller", "", "own token"}).Draw(t, "with") {
	case "own token":
		answer = rapid.SampledFrom([]string{"approve", "reject", "cancel"}).Draw(t, "answer")
		opts.Answer = &approval.Answer{Token: m.known[i].token, Decision: approval.Decision(answer)}
	case "other token":
		if j := slices.IndexFunc(m.known, func(k known) bool { return k.token != "" && k != m.known[i] }); j >= 0 {
			opts.Answer = &approval.Answer{Token: m.known[j].token, Decision: approval.DecisionApprove}
		}
	case "other caller":
		caller = 1 - caller
	}
	m.do(t, func(gate int) approval.Code {
		return m.outcome(m.ops[gate][r.tool].Apply(ctx, principal(callers[caller]), m.known[i].ticket, opts))
	}, func(s *step) approval.Code {
		if s.form, s.answer = form, answer; caller != r.caller {
			return approval.ErrInvalidTicket
		}
		return s.apply(&s.requests[i])
	})
}

func (m *machine) run(t *rapid.T) {
	id := m.drawCall(t)
	form := rapid.SampledFrom([]string{"approve", "", "reject", "cancel"}).Draw(t, "form")
	m.do(t, func(gate int) approval.Code {
		return m.outcome(m.ops[gate][id.tool].Run(ctx, principal(callers[id.caller]), order{id.item}, m.client(form)))
	}, func(s *step) approval.Code {
		s.form = form
		return s.run(id)
	})
}

func (m *machine) resume(t *rapid.T) {
	all := rarely(t, "of any state")
	i, r := m.pick(t, func(_ int, r request) bool { return all || r.waiting() || r.claimed() })
	m.do(t, func(gate int) approval.Code {
		return m.outcome(m.ops[gate][r.tool].Resume(ctx, m.known[i].id))
	}, func(s *step) approval.Code {
		s.resuming = true
		return s.apply(&s.requests[i])
	})
}

func (m *machine) vote(t *rapid.T) {
	all := rarely(t, "of any state")
	i, r := m.pick(t, func(_ int, r request) bool { return all || r.waiting() })
	voter := 2 - rapid.IntRange(0, 2).Draw(t, "voter")
	decision := rapid.SampledFrom([]string{"approve", "approve", "approve", "reject", "overrule"}).Draw(t, "decision")
	review := by([]string{callers[r.caller], "sam", "kim"}[voter])
	review.Overrule = decision == "overrule"
	m.do(t, func(gate int) approval.Code {
		if decision == "approve" {
			return m.code(m.gates[gate].Approve(ctx, m.known[i].id, review))
		}
		return m.code(m.gates[gate].Reject(ctx, m.known[i].id, review))
	}, func(s *step) approval.Code {
		return s.vote(&s.requests[i], voter, decision == "approve", review.Overrule)
	})
}

func (m *machine) resolve(t *rapid.T) {
	all := rarely(t, "of any state")
	i, _ := m.pick(t, func(_ int, r request) bool { return all || r.claimed() })
	applied := rapid.Bool().Draw(t, "applied")
	m.do(t, func(gate int) approval.Code {
		return m.code(m.gates[gate].Resolve(ctx, m.known[i].id, map[bool]approval.State{true: approval.StateApplied, false: approval.StateFailed}[applied], by("sam")))
	}, func(s *step) approval.Code { return s.resolve(&s.requests[i], applied) })
}

func (m *machine) change(t *rapid.T) {
	w := &m.world
	w.verdict = rapid.SampledFrom([]string{w.verdict, "allow", "ask", "quorum", "deny"}).Draw(t, "verdict")
	w.ending = rapid.SampledFrom([]string{"ok", "unknown", "ok", "error", "not applied", "panic"}).Draw(t, "ending")
	w.planFails = rarely(t, "plan fails")
	for i, price := range w.prices {
		w.prices[i] = rapid.SampledFrom([]int64{price%4 + 1, price}).Draw(t, "price")
	}
}

// wait moves the clock and mostly does not look, so that the next call is the
// one to meet an expiry or a lapse.
func (m *machine) wait(t *rapid.T) {
	now := m.minute.Add(rapid.SampledFrom([]int64{1, lease, 2, ticketTTL, nagWindow, budgetWindow - 1, approvalTTL}).Draw(t, "minutes"))
	if ref := m.possible[0]; max(ref.open(0), ref.open(1)) >= openLimit {
		m.look() // A lapsed request counts as open until a reader or the upkeep notices.
	}
	for i := range m.possible {
		m.possible[i].age(now)
	}
}

func (m *machine) administer(t *rapid.T) {
	if rarely(t, "prune") {
		opts := &approval.PruneOptions{RequestsBefore: m.now().Add(time.Minute), EventsBefore: m.now().Add(-approvalTTL * time.Minute)}
		m.do(t, func(gate int) approval.Code {
			_, err := m.gates[gate].Prune(ctx, opts)
			return m.code(err)
		}, (*step).prune)
		m.requireIntactTrail()
		return
	}
	m.do(t, func(gate int) approval.Code {
		if m.possible[0].rule {
			return m.code(m.gates[gate].RevokeRule(ctx, m.ruleID, principal("sam")))
		}
		_, err := m.gates[gate].AddRule(ctx, principal("sam"), "*", nil)
		return m.code(err)
	}, func(s *step) approval.Code {
		s.rule = !s.rule
		s.stop()
		return done
	})
}
