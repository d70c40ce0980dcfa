package reviewui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/planapply/planapply/approval"
)

const day = 24 * time.Hour

// words puts times and amounts as people say them.
type words struct {
	now    func() time.Time
	zone   *time.Location
	format func(unit string, amount int64) string
}

type moment struct{ ISO, Text string }

func (w words) location() *time.Location { return cmp.Or(w.zone, time.UTC) }

func (w words) when(t time.Time) moment {
	return moment{t.UTC().Format(time.RFC3339), t.In(w.location()).Format("2 Jan 2006, 15:04 MST")}
}

func (w words) relative(t time.Time) string {
	switch d := t.Sub(w.now()); {
	case d >= time.Minute:
		return "in " + span(d)
	case d > 0:
		return "in under a minute"
	case d > -time.Minute:
		return "just now"
	default:
		return span(-d) + " ago"
	}
}

func (w words) origin(o approval.Origin) string { return o.Line(w.now()) }

// span rounds down, so that it never promises more time than is left.
func span(d time.Duration) string {
	switch {
	case d >= 2*day:
		return count(int(d/day), "day")
	case d >= 2*time.Hour || d == time.Hour:
		return count(int(d/time.Hour), "hour")
	case d >= time.Minute:
		return count(int(d/time.Minute), "minute")
	case d >= time.Second:
		return count(int(d/time.Second), "second")
	}
	return "under a second"
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return group(n) + " " + noun
}

// group writes a number that is not negative with commas between thousands.
func group[N int | int64](n N) string {
	s := strconv.FormatInt(int64(n), 10)
	for i := len(s) - 3; i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// currencies are the units that are hundredths of a known currency, with its
// sign. Plain "cents" is not among them, since it could be any.
var currencies = map[string]string{"usd_cents": "US$", "eur_cents": "€", "gbp_cents": "£", "gbp_pence": "£", "pence": "£"}

func (w words) amount(unit string, n int64) string {
	if w.format != nil {
		if s := w.format(unit, n); s != "" {
			return label(s)
		}
	}
	if sign, ok := currencies[unit]; ok {
		return fmt.Sprintf("%s%s.%02d", sign, group(n/100), n%100)
	}
	if unit == approval.Calls && n == 1 {
		return "1 call"
	}
	return group(n) + " " + label(strings.ReplaceAll(unit, "_", " "))
}

func (w words) amounts(amounts approval.Amounts) string {
	var parts []string
	for _, unit := range slices.Sorted(maps.Keys(amounts)) {
		parts = append(parts, w.amount(unit, amounts[unit]))
	}
	return line(strings.Join(parts, ", "))
}

// shortID returns as much of an id as the command's tables show.
func shortID(id string) string { return label(id[:min(len(id), 8)]) }

func capital(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + s[size:]
}

func sentence(s string) string {
	if s = capital(line(s)); s == "" || strings.ContainsAny(s[len(s)-1:], `.?!"`) {
		return s
	}
	return s + "."
}

func quorums(all []approval.Quorum) string {
	var parts []string
	for _, q := range all {
		parts = append(parts, q.String())
	}
	return line(strings.Join(parts, " and "))
}

var states = map[approval.State]struct{ name, meaning string }{
	approval.StatePlanned:  {"Proposed", "The agent has proposed this and has not yet asked to go ahead. Nothing has happened."},
	approval.StatePending:  {"Waiting", "Nothing happens until this is approved."},
	approval.StateApproved: {"Approved", "This is approved and has not been carried out yet."},
	approval.StateRunning:  {"In progress", "This is being carried out now."},
	approval.StateUnknown:  {"Outcome unknown", "This was started, and the server never learned whether it went through. Someone needs to check."},
	approval.StateApplied:  {"Done", "This was carried out."},
	approval.StateFailed:   {"Failed", "This was tried and failed."},
	approval.StateStale:    {"Out of date", "The facts changed after this was proposed, so it was not carried out."},
	approval.StateRejected: {"Rejected", "This was rejected and was not carried out."},
	approval.StateExpired:  {"Expired", "Time ran out, and this was not carried out."},
}

func stateName(s approval.State) string    { return cmp.Or(states[s].name, label(string(s))) }
func stateMeaning(s approval.State) string { return states[s].meaning }

// twinState words the state of the request that another repeats.
func twinState(s approval.State) string {
	switch s {
	case approval.StateApplied:
		return "was carried out"
	case approval.StateRunning:
		return "is being carried out"
	case approval.StateApproved:
		return "is approved"
	case approval.StatePlanned, approval.StatePending:
		return "is waiting"
	}
	return "may have been carried out"
}

func withdrawn(timeline []approval.Event) bool {
	return slices.ContainsFunc(timeline, func(e approval.Event) bool { return e.Kind == approval.EventWithdrawn })
}

var events = map[approval.EventKind]string{
	approval.EventPlanned:    "Proposed by the agent",
	approval.EventPrompted:   "The requester was asked in their chat",
	approval.EventUnanswered: "The question in the chat got no answer",
	approval.EventQueued:     "Sent for review",
	approval.EventVoted:      "Approved",
	approval.EventRaised:     "More approval became necessary",
	approval.EventReleased:   "Put back, with nothing done",
	approval.EventPaused:     "Paused to ask the requester a question",
	approval.EventResolved:   "Outcome recorded",
	approval.EventWithdrawn:  "Withdrawn by the requester",
	approval.EventBlocked:    "Held up",
	approval.EventReminder:   "Reviewers were reminded",
	approval.EventApproved:   "Approved",
	approval.EventRejected:   "Rejected",
	approval.EventExpired:    "Expired",
	approval.EventRunning:    "Started",
	approval.EventApplied:    "Done",
	approval.EventFailed:     "Failed",
	approval.EventStale:      "Found to be out of date",
	approval.EventUnknown:    "The outcome became unknown",
	approval.EventRefused:    "Refused an attempt",
	approval.EventReplayed:   "The agent was given the result again",
	approval.EventRevealed:   "Hidden values were seen",
	approval.EventRuleAdded:  "Made into a standing rule",
}

var unasked = map[approval.Via]string{
	approval.ViaHook:    ", allowed by policy",
	approval.ViaSkipped: ", with nobody asked",
}

func eventWords(e approval.Event) string {
	text := cmp.Or(events[e.Kind], capital(label(string(e.Kind))))
	switch e.Kind {
	case approval.EventRunning:
		text += unasked[e.Via]
		if e.Via == approval.ViaRule {
			// The event names the author, so this holds once the rule is gone.
			text += ", allowed by a standing rule of " + label(strings.Join(e.By, ", ")) + " (rule " + shortID(e.Rule) + ")"
		}
	case approval.EventVoted, approval.EventApproved, approval.EventRejected, approval.EventResolved, approval.EventRefused, approval.EventRevealed, approval.EventRuleAdded:
		if len(e.By) > 0 {
			text += " by " + label(strings.Join(e.By, ", "))
		}
	}
	if e.Together != nil && e.Together.Requests > 1 {
		text += ", as one decision on " + count(e.Together.Requests, "request")
	}
	return text
}
