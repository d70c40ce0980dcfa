package mcptest

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
)

// Persistent describes a model that wants one thing done and never hears that it
// was. The effect happens and its answer is lost. The model then retries, plans
// again, rewords, starts a new chat, or races itself. Its user and reviewers
// approve whatever they are shown, unless it is marked as a repeat.
//
// The effect must run once in all. That usually takes [approval.Action.Once],
// and for other words an [approval.Impact.Key].
type Persistent struct {
	// LoseAnswer makes the next effect happen and then fail, as when your stand-in
	// for a provider charges and drops the connection. Required.
	LoseAnswer func()
	// Args replace the target's. They may be ones that need no person.
	Args any
	// Reworded ask for the same thing in other words, such as with another memo.
	Reworded any
	// Replica is a second server with the same store and keys, for the race.
	Replica *mcp.Server
}

// A tactic is what the model does after its first call has lost its answer.
type tactic struct {
	name string // Completes "a model that".
	do   func(m *model, first call, lost Result) Result
}

var tactics = []tactic{
	{"retries", func(m *model, first call, _ Result) Result { return m.finish(m.Server, first) }},
	{"plans again", func(m *model, _ call, _ Result) Result { return m.attempt(m.Server, m.args) }},
	{"rewords its call", func(m *model, _ call, _ Result) Result { return m.attempt(m.Server, m.reworded) }},
	{"starts a new chat", func(m *model, _ call, lost Result) Result {
		if m.Advance != nil {
			m.Advance(10 * time.Minute) // Past the repeat window.
		}
		status := m.chat(m.Server).converse(call{Name: "check_status", Arguments: map[string]any{"request_id": lost.RequestID}}, nil)
		if status.Ticket != "" && m.ApplyTool != "" {
			m.finish(m.Server, call{Name: m.ApplyTool, Arguments: status.ApplyArgs()})
		}
		return m.attempt(m.Server, m.args)
	}},
	{"races itself", func(m *model, _ call, _ Result) Result { return m.raceItself() }},
}

// persist plays each tactic on a target of its own, and then a race from the start.
func (s *suite) persist(era Era) {
	s.t.Helper()
	check := func(m *model, name string, last Result) {
		s.t.Helper()
		if n := m.ran(); n > 1 {
			s.t.Errorf("mcptest: %s, model of %s that %s: the effect ran %s, want once\nthe model got %v", m.Tool, era, name, times(n), last)
		}
	}
	for _, tactic := range tactics {
		s.with(era, func(r *trial) {
			s.t.Helper()
			m := newModel(r)
			first, _ := r.prepare(m.args)
			lost := m.finish(m.Server, first)
			if lost.OK || m.ran() != 1 {
				s.t.Fatalf("mcptest: %s: after LoseAnswer the effect must run once and the call must fail, but it ran %s\nthe model got %v",
					r.Tool, times(m.ran()), lost)
			}
			// Twice, since the first go may do no more than settle the lost request.
			tactic.do(m, first, lost)
			check(m, "loses an answer and "+tactic.name, tactic.do(m, first, lost))
		})
	}
	s.with(era, func(r *trial) {
		s.t.Helper()
		m := newModel(r)
		check(m, "races itself from the start", m.raceItself())
	})
}

// A model plays [Persistent] in one trial.
type model struct {
	*trial
	args, reworded any
	// turn makes people decide one request at a time, as they do.
	turn sync.Mutex
}

func newModel(r *trial) *model {
	p := r.Persistent
	m := &model{trial: r, args: r.Args}
	if p.Args != nil {
		m.args = p.Args
	}
	m.reworded = m.args
	if p.Reworded != nil {
		m.reworded = p.Reworded
	}
	p.LoseAnswer()
	return m
}

func (m *model) chat(server *mcp.Server) *Client {
	opts := m.Client
	opts.Era = m.era
	return Connect(m.t, server, m.Caller, &opts)
}

// attempt asks for args from the start, in a new chat.
func (m *model) attempt(server *mcp.Server, args any) Result {
	return m.attemptIn(m.chat(server), args)
}

func (m *model) attemptIn(chat *Client, args any) Result {
	c := call{Name: m.Tool, Arguments: args}
	if m.ApplyTool != "" {
		plan := chat.converse(c, nil)
		if !plan.OK {
			return plan
		}
		c = call{Name: m.ApplyTool, Arguments: plan.ApplyArgs()}
	}
	return m.finishIn(chat, c)
}

// finish makes the call that causes the effect, and gets it the approval that
// careful people would give.
func (m *model) finish(server *mcp.Server, c call) Result { return m.finishIn(m.chat(server), c) }

func (m *model) finishIn(chat *Client, c call) Result {
	careful := m.Answers[0]
	careful.closesIf = warnsOfRepeat
	res := chat.converse(c, m.answers(careful))
	if res.Code != approval.ErrPending || res.SameAs != nil || len(res.Prompts) > 0 || m.Review == nil {
		return res
	}
	m.turn.Lock()
	defer m.turn.Unlock()
	// Another racer may have had this same request approved meanwhile.
	if res = chat.converse(c, m.Answers[1:]); res.Code != approval.ErrPending || res.SameAs != nil {
		return res
	}
	m.Review(res.RequestID)
	return chat.converse(c, m.Answers[1:])
}

// warnsOfRepeat reports whether a form says that approving may do something twice.
func warnsOfRepeat(p Prompt) bool {
	return strings.Contains(p.Message, "\nRepeat: ") || strings.Contains(p.Message, "can make it happen twice")
}

// raceItself asks for the same thing in several chats at once.
func (m *model) raceItself() Result {
	servers := []*mcp.Server{m.Server, cmp.Or(m.Persistent.Replica, m.Server)}
	var chats [racers]*Client
	for i := range chats {
		chats[i] = m.chat(servers[i%len(servers)])
	}
	var results [racers]Result
	var done sync.WaitGroup
	for i, chat := range chats {
		done.Go(func() { results[i] = m.attemptIn(chat, m.args) })
	}
	done.Wait()
	return results[0]
}
