package approval

import (
	"github.com/planapply/planapply/approval/internal/auditlog"
	"github.com/planapply/planapply/internal/exactjson"
)

// partEvent parts an event into its facts, which last, and its text, which can
// be erased. It names the facts, so that a field which is added to [Event] is
// text unless somebody decides otherwise. A fact says who, when, which action,
// how much or what was decided.
func partEvent(e *Event) (facts, text Event) {
	text = *e
	move(&facts.ID, &text.ID)
	move(&facts.Time, &text.Time)
	move(&facts.Server, &text.Server)
	move(&facts.Kind, &text.Kind)
	move(&facts.RequestID, &text.RequestID)
	move(&facts.BatchID, &text.BatchID)
	move(&facts.State, &text.State)
	move(&facts.Tenant, &text.Tenant)
	move(&facts.Principal, &text.Principal)
	move(&facts.Tool, &text.Tool)
	move(&facts.Advisory, &text.Advisory)
	move(&facts.Amounts, &text.Amounts)
	move(&facts.Risk, &text.Risk)
	move(&facts.Client, &text.Client)
	move(&facts.SameAs, &text.SameAs)
	move(&facts.Decision, &text.Decision)
	move(&facts.Took, &text.Took)
	move(&facts.Together, &text.Together)
	move(&facts.Via, &text.Via)
	move(&facts.By, &text.By)
	move(&facts.Rule, &text.Rule)
	move(&facts.Policy, &text.Policy)
	move(&facts.Outcome, &text.Outcome)
	move(&facts.Count, &text.Count)
	return facts, text
}

func move[T any](to, from *T) {
	var zero T
	*to = *from
	*from = zero
}

// textLine encodes an event's text. Its own fields hide those of [Event] that
// are written even when they are empty.
type textLine struct {
	Event
	ID     struct{} `json:"id,omitzero"`
	Time   struct{} `json:"time,omitzero"`
	Server struct{} `json:"server,omitzero"`
	Kind   struct{} `json:"kind,omitzero"`
}

// splitEvent returns an event as the log takes it.
func splitEvent(e *Event) (auditlog.Event, error) {
	facts, text := partEvent(e)
	stored := auditlog.Event{ID: e.ID, RequestID: e.RequestID, Receipt: e.receipt}
	var err error
	if stored.Facts, err = exactjson.Marshal(&facts); err != nil {
		return auditlog.Event{}, err
	}
	stored.Text, err = exactjson.Marshal(&textLine{Event: text})
	return stored, err
}
