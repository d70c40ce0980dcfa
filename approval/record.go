package approval

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/risk"
)

// A record is the stored form of a request. It is never changed in place,
// slices included: a [change] edits a copy.
type record struct {
	facts
	progress

	version int64  // The entry's N; 0 until it is first written.
	slot    int64  // For an unwritten ticketless request, the N of its call's slot.
	body    *body  // Nil unless it was loaded.
	encoded []byte // The facts as JSON, once they have been written.
}

// facts are fixed when a request is planned.
type facts struct {
	ID             string          `json:"id"`
	Caller         Principal       `json:"caller"`
	Tool           string          `json:"tool"`
	Advisory       bool            `json:"advisory,omitempty"`
	Ticketless     bool            `json:"ticketless,omitempty"` // Made by Run.
	Call           string          `json:"call"`                 // Fingerprint of caller, tool and arguments.
	Digest         string          `json:"digest"`
	Shape          string          `json:"shape"` // Fingerprint of the effect's type.
	Version        string          `json:"version,omitempty"`
	IdempotencyKey string          `json:"key"`
	Summary        string          `json:"summary"`
	Resource       string          `json:"resource,omitempty"`
	Amounts        Amounts         `json:"amounts,omitempty"`
	Risk           risk.Assessment `json:"risk"`
	Args           json.RawMessage `json:"args"` // Masked and bounded, for events.
	Created        instant         `json:"created"`
	ApprovalTTL    time.Duration   `json:"ttl"`
}

// progress is what happens to a request.
type progress struct {
	State  State  `json:"state"`
	Task   string `json:"task,omitempty"`
	Client string `json:"client,omitempty"`

	// The wait for approval.
	Expires   instant  `json:"expires"`
	Presented bool     `json:"presented,omitempty"` // Expires has moved from the ticket's deadline to its own.
	Need      need     `json:"need,omitzero"`
	Asked     instant  `json:"asked,omitempty"`
	Queued    bool     `json:"queued,omitempty"` // Reviewers were told.
	Forms     []form   `json:"forms,omitempty"`
	Ballots   []ballot `json:"ballots,omitempty"`

	// The run.
	Grant    grant    `json:"grant,omitzero"`
	RetryKey string   `json:"retry_key,omitempty"`
	Charges  []charge `json:"charges,omitempty"`
	Attempt  claim    `json:"attempt,omitzero"`
	Released bool     `json:"released,omitempty"` // A claim has been handed back.

	// The outcome.
	Finished   instant         `json:"finished,omitempty"`
	Message    string          `json:"message,omitempty"`
	NotApplied bool            `json:"not_applied,omitempty"`
	Result     json.RawMessage `json:"result,omitempty"`
	Owed       bool            `json:"owed,omitempty"` // A ticketless caller has yet to hear the outcome.

	// Stamp is that of its newest event, which the next must follow.
	Stamp instant `json:"stamp"`
}

// encode returns r as one JSON object.
func (r *record) encode() (value []byte, err error) {
	if r.encoded == nil {
		if r.encoded, err = exactjson.Marshal(&r.facts); err != nil {
			return nil, err
		}
	}
	rest, err := exactjson.Marshal(&r.progress)
	if err != nil {
		return nil, err
	}
	return slices.Concat(r.encoded[:len(r.encoded)-1], []byte{','}, rest[1:]), nil
}

// A grant says what let a request run, or rejected it.
type grant struct {
	Via  Via      `json:"via"`
	By   []string `json:"by,omitempty"`
	Rule string   `json:"rule,omitempty"`
}

// A claim is the right of one attempt to run a request and write its outcome.
type claim struct {
	ID      string  `json:"id"`
	From    State   `json:"from"`    // Where handing it back leads.
	Started instant `json:"started"` // Of the first attempt.
	Lease   instant `json:"lease,omitempty"`
	// Continue is the single-use token of a paused attempt.
	Continue string `json:"continue,omitempty"`
}
