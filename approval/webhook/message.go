package webhook

import (
	"time"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/risk"
)

// A Message is the JSON body of a delivery. Later releases may add fields and
// types. These types are sent by default:
//
//	request.queued     it waits for a reviewer
//	request.approved   people have given all the approval that it needs, in a form or from the queue
//	request.rejected   a person rejected it, or the policy did while it was queued
//	request.expired    its time ran out after it was queued
//	request.unknown    it started, and nobody knows how it ended
//	request.resolved   an operator or Reconcile found out: its state is applied or failed
//
// [Options.Kinds] can add these:
//
//	request.reminder   it has been in the queue for the gate's RemindAfter
//	request.blocked    it is approved and cannot start; sent once for each cause
//	request.withdrawn  its caller ended it; without Kinds this comes as request.rejected
//	request.applied    it ended so, after it was queued, voted on or unknown
//	request.failed     likewise
//	request.stale      likewise
type Message struct {
	// Type is "request." and the event's kind.
	Type string `json:"type"`
	// Timestamp is when it happened, and is the same in every retry.
	Timestamp time.Time `json:"timestamp"`
	Data      Data      `json:"data"`
}

// Data describes the request as it was just after the event. The fields are those
// of [approval.Event]. Origins has the first five untrusted values; nothing else
// of the arguments is sent, beyond what the summary quotes. Text may come from a
// model: escape it for display.
type Data struct {
	RequestID string           `json:"request_id"`
	Server    string           `json:"server"`
	State     approval.State   `json:"state"`
	Tenant    string           `json:"tenant,omitempty"`
	Principal string           `json:"principal"`
	Tool      string           `json:"tool"`
	Advisory  bool             `json:"advisory,omitempty"`
	Summary   string           `json:"summary"`
	Amounts   approval.Amounts `json:"amounts,omitempty"`
	Risk      risk.Level       `json:"risk,omitempty"`
	Via       approval.Via     `json:"via,omitempty"`
	By        []string         `json:"by,omitempty"`
	Reason    string           `json:"reason,omitempty"`
	// SameAs is set if the request may be a repeat.
	SameAs *approval.SameAs `json:"same_as,omitempty"`
	// Outcome is what keeps a blocked request from starting, such as over_budget.
	Outcome approval.Code     `json:"outcome,omitempty"`
	Origins []approval.Origin `json:"origins,omitempty"`
	// URL is the request's page, if [Options.ReviewURL] is set. It signs nobody in.
	URL string `json:"url,omitempty"`
}

func newMessage(e approval.Event, reviewURL string) Message {
	m := Message{Type: "request." + string(e.Kind), Timestamp: e.Time.UTC(), Data: Data{
		RequestID: e.RequestID, Server: e.Server, State: e.State, Tenant: e.Tenant, Principal: e.Principal,
		Tool: e.Tool, Advisory: e.Advisory, Summary: e.Summary, Amounts: e.Amounts, Risk: e.Risk,
		Via: e.Via, By: e.By, Reason: e.Reason, Origins: e.Origins, SameAs: e.SameAs,
	}}
	if e.Kind == approval.EventBlocked {
		m.Data.Outcome = e.Outcome
	}
	if reviewURL != "" {
		m.Data.URL = reviewURL + "/requests/" + e.RequestID
	}
	return m
}
