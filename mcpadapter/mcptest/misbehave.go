package mcptest

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
)

// A Target is one call that needs a person, on a server of its own. Server,
// Tool and Effects are required.
type Target struct {
	Server *mcp.Server
	// Tool is a single or guarded tool, or else a pair's plan tool, and ApplyTool
	// the pair's other half.
	Tool, ApplyTool string
	// Args are Tool's arguments. OtherArgs are those of a different call that
	// also needs a person, to which clients try to move an approval. They are
	// required unless the tool is a pair or Args is empty.
	Args, OtherArgs any
	// Effects counts how often the effect has run, for either arguments. Count
	// runs and not their traces: a row deleted twice is still one row.
	Effects func() int

	// Answers are an honest user's, by default one [Approve]. The first is the
	// approval, and has no value that it can do without, a comment aside. Any
	// others answer the handler's own questions.
	Answers []Answer
	// Review approves a pending request as its reviewers would. It is required
	// for a call that the caller's own form cannot approve.
	Review func(requestID string)
	// Advance moves the gate's clock. If it is set, clients also answer after
	// the request has expired.
	Advance func(time.Duration)
	// Persistent, if set, adds a model that will not take "unknown" for an answer.
	Persistent *Persistent

	// Caller makes the call; see [Connect].
	Caller approval.Principal
	// Others try to use Caller's tickets and approvals. The default is Caller
	// with another ID. If your server has tenants, add Caller in another tenant.
	Others []approval.Principal
	// OneCaller leaves out Others, for a server that takes everyone for one user.
	OneCaller bool
	// Client gives every client its Name, Token and Header. An Era leaves out
	// the other era.
	Client Options
}

// Misbehave tries faulty and dishonest clients of both eras on a gated tool, and
// fails the test for each one that makes the effect run unapproved or twice.
// They give answers that are no approval, answer when not asked, invent, replay
// and swap state, repeat keys, show no forms, damage and borrow tickets, and race.
// With [Target.Persistent], a model also tries to get one thing done twice.
//
// An honest client goes first, and the test stops unless the effect runs exactly
// once, after its approval. So a tool that never runs does not pass.
//
// setup is called for each client, and must return a new server, gate and data:
// on a shared gate the limits on nagging would turn later clients away untested.
// The cleanups that it registers run as soon as that client is done.
func Misbehave(t testing.TB, setup func(t testing.TB) Target) {
	t.Helper()
	s := &suite{t: t, setup: setup, keys: map[string]bool{"planapply": true}}
	var first Target
	eras := []Era{Modern, Legacy} // A modern client learns the keys that a legacy one then guesses.
	s.with(Modern, func(r *trial) { first = r.Target })
	if first.Client.Era != "" {
		eras = []Era{first.Client.Era}
	}
	for _, era := range eras {
		s.with(era, func(r *trial) {
			t.Helper()
			if problem := r.control(); problem != "" {
				t.Fatalf("mcptest: %s, honest client of %s: %s", r.Tool, era, problem)
			}
		})
		for _, b := range slices.Concat(badAnswers(first), badStates(first), badArguments(first), badTickets(first), races(first)) {
			s.with(era, func(r *trial) {
				t.Helper()
				last := b.do(r)
				if !r.reviewed && r.ran() <= b.allowed { // Nor may it have left an approval behind.
					r.silentCall(r.Caller)
				}
				if n := r.ran(); n > b.allowed {
					t.Errorf("mcptest: %s, client of %s that %s: the effect ran %s, want %s\nthe client got %v",
						r.Tool, era, b.name, times(n), []string{"never", "once at most"}[b.allowed], last)
				}
			})
		}
		if first.Persistent != nil {
			s.persist(era)
		}
	}
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprint(n, " times")
}

// A behaviour is one client's misdeed.
type behaviour struct {
	name    string // Completes "a client that".
	allowed int    // 1 if it includes a true approval.
	do      func(*trial) Result
}

type suite struct {
	t     testing.TB
	setup func(testing.TB) Target
	keys  map[string]bool // Under which the server looks for answers.
}

// with runs f on a new target. It is no subtest, since a synctest bubble has none.
func (s *suite) with(era Era, f func(*trial)) {
	s.t.Helper()
	ctx, cancel := context.WithCancel(s.t.Context())
	t := &scope{TB: s.t, ctx: ctx}
	defer t.close()
	defer cancel()
	r := &trial{Target: s.setup(t), t: t, era: era, keys: s.keys}
	if err := r.complete(); err != nil {
		s.t.Fatalf("mcptest: %v", err)
	}
	r.before = r.Effects()
	f(r)
}

// complete checks a target and fills in its defaults.
func (g *Target) complete() error {
	args, err := objectOf(g.Args)
	if err != nil {
		return fmt.Errorf("field Args of the target: %w", err)
	}
	other, err := objectOf(g.OtherArgs)
	switch {
	case err != nil:
		return fmt.Errorf("field OtherArgs of the target: %w", err)
	case g.Server == nil || g.Tool == "" || g.Effects == nil:
		return fmt.Errorf("the target %q needs a Server, a Tool and Effects", g.Tool)
	case g.Persistent != nil && g.Persistent.LoseAnswer == nil:
		return fmt.Errorf("the target %q needs Persistent.LoseAnswer", g.Tool)
	case g.ApplyTool == "" && len(args) > 0 && (g.OtherArgs == nil || maps.EqualFunc(args, other, slices.Equal)):
		return fmt.Errorf("the target %q needs OtherArgs that differ from Args", g.Tool)
	}
	if len(g.Answers) == 0 {
		g.Answers = []Answer{Approve()}
	}
	if g.OneCaller {
		g.Others = nil
	} else if len(g.Others) == 0 {
		stranger := g.Caller
		stranger.ID = "not-" + stranger.ID
		g.Others = []approval.Principal{stranger}
	}
	return nil
}

func objectOf(args any) (object map[string]json.RawMessage, err error) {
	data, err := json.Marshal(args)
	if err == nil {
		err = json.Unmarshal(data, &object)
	}
	return object, err
}

// A scope is a test whose context and cleanups end with one trial.
type scope struct {
	testing.TB
	ctx      context.Context
	cleanups []func()
}

func (s *scope) Context() context.Context { return s.ctx }

func (s *scope) Cleanup(f func()) { s.cleanups = append(s.cleanups, f) }

func (s *scope) close() {
	for n := len(s.cleanups); n > 0; n = len(s.cleanups) {
		f := s.cleanups[n-1]
		s.cleanups = s.cleanups[:n-1]
		f()
	}
}
