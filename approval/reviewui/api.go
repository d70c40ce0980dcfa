package reviewui

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"mime"
	"net/http"
	"time"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/safetext"
)

func (v *visit) reply(status int, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "application/json")
	v.w.WriteHeader(status)
	_, _ = v.w.Write(append(safetext.JSON(data), '\n')) // Nobody is left to tell.
	return nil
}

func (v *visit) answer(value any, err error) error {
	if err != nil {
		return err
	}
	return v.reply(http.StatusOK, value)
}

// list keeps an empty list from being null.
func list[T any](name string, items []T) map[string][]T {
	return map[string][]T{name: append([]T{}, items...)}
}

// read decodes the body, refusing unknown and repeated fields.
func (v *visit) read(into any) error {
	if kind, _, _ := mime.ParseMediaType(v.r.Header.Get("Content-Type")); kind != "application/json" {
		return refusal(codeMediaType, "the Content-Type must be application/json")
	}
	data, err := io.ReadAll(v.r.Body)
	if err == nil {
		err = exactjson.CheckForStruct(data, 8)
	}
	if err == nil {
		dec := json.NewDecoder(bytes.NewReader(data))
		dec.DisallowUnknownFields()
		err = dec.Decode(into)
	}
	if err != nil {
		return unreadable(err)
	}
	return nil
}

func (v *visit) apiMe() error { return v.answer(v.who, nil) }

func (v *visit) apiRequest() error {
	req, err := v.view.Get(v.r.Context(), v.id)
	if err != nil {
		return err
	}
	budgets, err := v.budgetsOf(req)
	return v.answer(struct {
		approval.Request
		Budgets []promisedUsage `json:"budgets,omitempty"`
	}{req, budgets}, err)
}

func (v *visit) apiRequests() error {
	q := v.query("state", "search", "principal", "tool", "risk", "since", "until", "order", "limit", "cursor")
	filter := q.withRisk(approval.Filter{
		State: approval.State(q.Get("state")), Search: q.Get("search"), Principal: q.Get("principal"), Tool: q.Get("tool"),
		Since: q.time("since", time.RFC3339, time.UTC), Until: q.time("until", time.RFC3339, time.UTC),
		OldestFirst: q.oldestFirst(), Limit: q.limit(), Cursor: q.Get("cursor"),
	})
	if q.err != nil {
		return q.err
	}
	page, err := v.view.List(v.r.Context(), &filter)
	if err != nil || filter.State != approval.StatePending {
		return v.answer(page, err)
	}
	count, err := v.total(filter, page)
	return v.answer(struct {
		approval.Page
		total
	}{page, count}, err)
}

type apiDecision struct {
	Digest string `json:"digest"`
	Reason string `json:"reason"`
}

func (v *visit) apiApprove() error {
	var in struct {
		apiDecision
		Phrase   string   `json:"phrase"`
		Repeats  string   `json:"repeats"`
		LeaveOut []string `json:"leave_out"`
	}
	if err := v.read(&in); err != nil {
		return err
	}
	return v.apiDecide(approve, approval.Review{Digest: in.Digest, Reason: in.Reason, Phrase: in.Phrase, Repeats: in.Repeats, LeaveOut: in.LeaveOut})
}

func (v *visit) apiReject() error {
	var in struct {
		apiDecision
		Overrule bool `json:"overrule"`
	}
	if err := v.read(&in); err != nil {
		return err
	}
	return v.apiDecide(reject, approval.Review{Digest: in.Digest, Reason: in.Reason, Overrule: in.Overrule})
}

func (v *visit) apiResolve() error {
	var in struct {
		apiDecision
		Applied *bool `json:"applied"`
	}
	if err := v.read(&in); err != nil {
		return err
	}
	if in.Applied == nil {
		return invalid("applied must be true or false")
	}
	what := notApplied
	if *in.Applied {
		what = applied
	}
	return v.apiDecide(what, approval.Review{Digest: in.Digest, Reason: in.Reason})
}

func (v *visit) apiDecide(what verb, review approval.Review) error {
	if err := v.decide(what, review); err != nil {
		return err
	}
	// The decision stands even if the request can no longer be read.
	if v.apiRequest() != nil {
		return v.answer(map[string]string{"request_id": v.id}, nil)
	}
	return nil
}

func (v *visit) apiRules() error {
	rules, err := v.view.Rules(v.r.Context())
	if err != nil {
		return err
	}
	checked, err := v.checkRules(rules...)
	return v.answer(list("rules", checked), err)
}

func (v *visit) apiAddRule() error {
	var in struct {
		Pattern   string           `json:"pattern"`
		Principal string           `json:"principal"`
		Tenant    *string          `json:"tenant"`
		Max       approval.Amounts `json:"max"`
		TTL       int64            `json:"ttl_seconds"`
	}
	if err := v.read(&in); err != nil {
		return err
	}
	if in.TTL < 0 || in.TTL > math.MaxInt32 {
		return invalid("ttl_seconds must be from 0 to %d", math.MaxInt32)
	}
	rule, err := v.addRule(in.Tenant, in.Pattern, &approval.RuleOptions{Principal: in.Principal, Max: in.Max, TTL: time.Duration(in.TTL) * time.Second})
	if err != nil {
		return err
	}
	checked, err := v.checkRules(rule)
	if err != nil {
		return v.reply(http.StatusCreated, rule) // It is made, which matters more.
	}
	return v.reply(http.StatusCreated, checked[0])
}

func (v *visit) apiRevokeRule() error {
	if err := v.revokeRule(v.id); err != nil {
		return err
	}
	v.w.WriteHeader(http.StatusNoContent)
	return nil
}

func (v *visit) apiBudgets() error {
	usage, err := v.view.Budgets(v.r.Context())
	return v.answer(list("budgets", usage), err)
}

func (v *visit) apiFatigue() error {
	q := v.query("since", "until", "principal", "tool")
	filter := q.events()
	if q.err != nil {
		return q.err
	}
	if filter.Since.IsZero() {
		filter.Since = v.now().Add(-defaultDays * day)
	}
	return v.answer(v.view.Fatigue(v.r.Context(), &filter))
}

func (v *visit) apiEvents() error {
	q := v.query("since", "until", "principal", "tool", "request_id", "limit", "cursor")
	filter := q.events()
	filter.NewestFirst = true
	filter.Limit = q.limit()
	filter.Cursor = q.Get("cursor")
	if q.err != nil {
		return q.err
	}
	return v.answer(v.view.ListEvents(v.r.Context(), &filter))
}
