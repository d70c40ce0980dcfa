package model

import (
	"fmt"
	"slices"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/planapply/planapply/approval"
)

// A machine makes each call on the engine and on every reference that agrees
// with all it has seen so far. At least one must go on agreeing.
type machine struct {
	*rig
	possible []reference
	known    []known // In the references' order.
	ruleIDs  [len(tenants)]string
	said     []string // See [step.said].

	// What holds for the whole sequence.
	endings        []string // Of Apply.
	forms          []string // How clients answer them.
	callerResolves bool

	heard map[approval.Code]int
	met   map[situation]int
}

// known is what a client keeps of a request.
type known struct {
	id, ticket, formToken string
	pauseTokens           []string // Newest last.
	sameAs                number   // As a reviewer last saw it.
}

// A sight is what can be seen from outside after a call.
type sight struct {
	Requests []string
	Used     spending
	Rules    [len(tenants)]bool
}

func describe(state approval.State, runs int, sameAs number) string {
	return fmt.Sprintf("(%s, ran %d, same as %d)", state, runs, sameAs)
}

func (m *machine) look() string {
	listed := map[string]approval.Request{}
	for _, r := range m.requests() {
		listed[r.ID] = r
		m.knownOf(r.ID)
	}
	s := sight{Used: m.used()}
	for i := range m.known {
		k := &m.known[i]
		r := listed[k.id]
		k.sameAs = none
		if r.State.Waiting() {
			k.sameAs = m.twinIn(r.SameAs)
		}
		s.Requests = append(s.Requests, describe(r.State, len(m.entries(k.id)), k.sameAs))
	}
	rules, err := m.gates[0].AsOperator().Rules(ctx)
	require.NoError(m.t, err)
	for _, rule := range rules {
		tenant := slices.Index(tenants[:], rule.Author.Tenant)
		s.Rules[tenant] = true
		m.ruleIDs[tenant] = rule.ID
	}
	return fmt.Sprintf("%+v", s)
}

func (m *machine) newStep(ref reference) *step {
	return &step{reference: ref, world: m.world, setup: m.setup, now: m.minute.Load()}
}

func (m *machine) expect(ref reference) string {
	s := sight{Used: ref.used(m.minute.Load()), Rules: ref.rules}
	for _, r := range ref.requests[:ref.n] {
		sameAs := none
		if r.waiting() {
			sameAs = m.newStep(ref).twinsOf(&r).sameAs()
		}
		s.Requests = append(s.Requests, describe(r.state, r.runs, sameAs))
	}
	return fmt.Sprintf("%+v", s)
}

// numberOf returns a request's number, which it gives to one that is new.
func (m *machine) numberOf(id string) number {
	i := slices.IndexFunc(m.known, func(k known) bool { return k.id == id })
	if i < 0 {
		i = len(m.known)
		m.known = append(m.known, known{id: id})
	}
	return number(i + 1)
}

func (m *machine) knownOf(id string) *known {
	i := m.numberOf(id) - 1
	return &m.known[i]
}

func (m *machine) twinIn(sameAs *approval.SameAs) number {
	if sameAs == nil {
		return none
	}
	return m.numberOf(sameAs.RequestID)
}

// do is [machine.compare], perhaps with a fault.
func (m *machine) do(t *rapid.T, call func(gate int) approval.Code, model func(*step) approval.Code) {
	f := rapid.SampledFrom(faults).Draw(t, "fault")
	m.store.arm(f, rapid.SampledFrom([]int{0, 0, 1, 0, 2, 0, 3, 4}).Draw(t, "at write"))
	m.compare(t, call, model)
}

// compare makes a call on either gate, and holds it to the model.
func (m *machine) compare(t *rapid.T, call func(gate int) approval.Code, model func(*step) approval.Code) {
	m.said = nil
	code := call(rapid.IntRange(0, 1).Draw(t, "gate"))
	m.rest()
	faulted := m.store.flush()
	m.heard[code]++
	seen := m.look()
	t.Logf("heard %s, fault reached: %v, %s", code, faulted, seen)

	var next []reference
	var wanted []string
	for _, ref := range m.possible {
		s := m.newStep(ref)
		s.stop()
		want := model(s)
		wanted = append(wanted, fmt.Sprintf("%s, %q, %s", want, s.said, m.expect(s.reference)))
		var ends []reference
		switch {
		case code == want && slices.Equal(m.said, s.said):
			ends = append(ends, s.reference)
			if faulted && s.unnoted != nil {
				ends = append(ends, *s.unnoted)
			}
			for _, what := range s.met {
				m.met[what]++
			}
		case code == approval.ErrUnavailable && faulted:
			ends = s.stops
		}
		for _, end := range ends {
			end.age(s.now) // A request that is handed back after a pause may be past its deadline.
			if m.expect(end) == seen && !slices.Contains(next, end) {
				next = append(next, end)
			}
		}
	}
	if len(next) == 0 {
		t.Fatalf("the engine gave %s, %q, %s\nthe model wants %v", code, m.said, seen, wanted)
	}
	for i, r := range next[0].requests[:next[0].n] {
		if r.runs > m.possible[0].requests[i].runs {
			m.checkEffect(m.known[i].id, r)
		}
	}
	m.possible = next
}

func (m *machine) checkEffect(id string, want request) {
	req := m.get(id)
	for _, e := range m.entries(id) {
		require.Equal(m.t, entry{sale{want.item, want.cents}, req.IdempotencyKey}, e)
	}
	m.requireAudited(req)
}

func oneOf[T any](t *rapid.T, what string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, what)
}

func rarely(t *rapid.T, what string) bool { return rapid.IntRange(0, 4).Draw(t, what) == 4 }

// pick draws a request, the newest most often. Mostly it is one that suits.
//
// It skips the action before it draws anything, since rapid ends a sequence
// whose actions give up later than that.
func (m *machine) pick(t *rapid.T, suits func(*request) bool) (int, request) {
	var all, suitable []int
	for i := len(m.known) - 1; i >= 0; i-- {
		all = append(all, i)
		if suits(&m.possible[0].requests[i]) {
			suitable = append(suitable, i)
		}
	}
	if len(suitable) == 0 {
		t.Skip("no such request")
	}
	if rarely(t, "of any state") {
		suitable = all
	}
	i := oneOf(t, "request", suitable...)
	return i, m.possible[0].requests[i]
}
