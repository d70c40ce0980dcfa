package history

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
	"github.com/planapply/planapply/internal/safetext"
)

// judgingEvents are those that follow a verdict. The others only repeat their
// request's latest.
var judgingEvents = []approval.EventKind{
	approval.EventPlanned, approval.EventRaised, approval.EventRunning, approval.EventRejected, approval.EventRefused, approval.EventObserved,
}

// eventText prints events for a person. The facts that the engine vouches for
// come before the quoted text of agents and reviewers.
func eventText(d *desk.Desk, p *terminal.Printer) func(approval.Event) error {
	const columns = "%-19s  %-12s  %-8s  "
	row := p.Hang
	if room, _ := p.Size(); terminal.Narrow(room) {
		row = func(start, details string) {
			p.Line(start)
			p.Hang("    ", details)
		}
	}
	return func(e approval.Event) error {
		if p.Lines == 0 {
			p.Line(fmt.Sprintf(columns, "TIME ("+e.Time.Local().Format("MST")+")", "EVENT", "REQUEST"))
		}
		parts := []string{
			quoteIfUnclear(e.Tool),
			terminal.Around("on ", quoteIfUnclear(d.Label(e.Server)), ""),
			terminal.Around("for ", quoteIfUnclear(e.Principal), ""),
			terminal.Around("in ", quoteIfUnclear(e.Tenant), ""),
			terminal.Around("via ", string(e.Via), ""),
			terminal.Around("(rule ", terminal.Short(e.Rule), ")"),
		}
		for i, by := range e.By {
			joiner := "and "
			if i == 0 {
				joiner = "by "
			}
			parts = append(parts, joiner+quoteIfUnclear(by))
		}
		if e.Decision != "" {
			parts = append(parts, "after "+terminal.Span(e.Took))
		}
		if e.Together != nil {
			parts = append(parts, "as one decision on "+terminal.Count(e.Together.Requests, "request"))
		}
		if string(e.Outcome) != string(e.Kind) {
			parts = append(parts, terminal.Around("(", string(e.Outcome), ")"))
		}
		if e.Count > 0 {
			parts = append(parts, "("+terminal.Count(e.Count, "event")+")")
		}
		if e.Policy != nil && slices.Contains(judgingEvents, e.Kind) {
			parts = append(parts, "["+e.Policy.String()+"]")
		}
		if e.Kind == approval.EventPlanned || e.Kind == approval.EventRunning {
			parts = append(parts, "at "+e.Risk.String()+" risk:", strconv.Quote(e.Summary))
		}
		if e.Reason != "" {
			parts = append(parts, "(reason: "+strconv.Quote(e.Reason)+")")
		}
		parts = slices.DeleteFunc(parts, func(s string) bool { return s == "" })
		row(fmt.Sprintf(columns, e.Time.Local().Format(time.DateTime), e.Kind, cmp.Or(terminal.Short(e.RequestID), "-")), strings.Join(parts, " "))
		return p.Failed
	}
}

// quoteIfUnclear quotes a name that could be read as several words.
func quoteIfUnclear(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r == '"' || r > '~' }) {
		return strconv.Quote(name)
	}
	return name
}

// csvColumns are named as in JSON. New ones go at the end.
var csvColumns = []string{
	"time", "server", "kind", "request_id", "state", "tenant", "principal", "tool", "risk", "decision", "via", "by", "rule",
	"took_ns", "outcome", "reason", "summary", "amounts", "arguments", "advisory", "client", "task", "count", "id",
	"policy_digest", "policy_rule", "policy_verdict", "policy_would",
}

// eventCSV prints the header at once, and returns what prints a row.
func eventCSV(p *terminal.Printer) func(approval.Event) error {
	w := csv.NewWriter(p)
	_ = w.WriteAll([][]string{csvColumns}) // The printer keeps the error.
	number := func(n int64) string {
		if n == 0 {
			return ""
		}
		return strconv.FormatInt(n, 10)
	}
	return func(e approval.Event) error {
		level, err := e.Risk.MarshalText()
		if err != nil {
			return err
		}
		row := []string{
			e.Time.UTC().Format(time.RFC3339Nano), e.Server, string(e.Kind), e.RequestID, string(e.State), e.Tenant, e.Principal,
			e.Tool, string(level), string(e.Decision), string(e.Via), strings.Join(e.By, ", "), e.Rule,
			number(int64(e.Took)), string(e.Outcome), e.Reason, e.Summary, terminal.Amounts(e.Amounts), string(safetext.JSON(e.Arguments)),
			strconv.FormatBool(e.Advisory), e.Client, e.Task, number(e.Count), e.ID,
		}
		note := cmp.Or(e.Policy, &approval.PolicyNote{})
		row = append(row, note.Digest, note.Rule, string(note.Verdict), string(note.Would))
		for i := range row {
			row[i] = safetext.Cell(row[i])
		}
		return w.WriteAll([][]string{row})
	}
}
