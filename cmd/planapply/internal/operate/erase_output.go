package operate

import (
	"context"
	"errors"
	"slices"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
)

// listErasures prints what a dry run found.
func listErasures(ctx context.Context, out *terminal.Printer, all []*erasure, withSummaries bool) error {
	if len(all) == 0 {
		out.Say("No server has used the store, so there is nothing to erase.")
	}
	for _, e := range all {
		out.Say("%s: would erase %s.", e.Server, e.counts())
		if err := listRequests(ctx, out, e.gate, e.Requests, withSummaries); err != nil {
			return err
		}
		if len(e.Open) > 0 {
			out.Say("Still open, and so left until rejected, resolved or ended:")
			if err := listRequests(ctx, out, e.gate, e.Open, withSummaries); err != nil {
				return err
			}
		}
		for _, key := range e.Unreadable {
			out.Hang("Cannot be read, and so left: ", key)
		}
		if e.Named > 0 {
			out.Say("The text also names the caller, reviewer, tenant, client or action of %s. Those names stay.", terminal.Count(e.Named, "event"))
		}
	}
	return out.Failed
}

func listRequests(ctx context.Context, out *terminal.Printer, gate *approval.Gate, ids []string, withSummaries bool) error {
	if len(ids) == 0 {
		return nil
	}
	table := terminal.NewTable("ID", "STATE", "TOOL", "TENANT", "PRINCIPAL", "SUMMARY")
	for _, id := range ids {
		r, err := gate.AsOperator().Get(ctx, id)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, approval.ErrNotFound):
			r.State = "pruned"
		case err != nil:
			r.State = "damaged" // Erasing does not need its body.
		}
		if !withSummaries {
			r.Summary = ""
		}
		table.Add(id, string(r.State), r.Tool, r.Principal.Tenant, r.Principal.ID, r.Summary)
	}
	out.Table(table)
	return nil
}

func (e *erasure) counts() string {
	return terminal.Count(len(e.Requests), "request") + ", " + terminal.Count(e.Events, "event") +
		" and " + terminal.Count(e.Notifications, "unsent notification")
}

func eraseQuestion(all []*erasure) string {
	if slices.ContainsFunc(all, func(e *erasure) bool { return len(e.Requests) > 0 || e.Events > 0 }) {
		return "Erase them, for good?"
	}
	return "Nothing matches. Clear the store of what earlier erasures and pruning left behind?"
}

func reportErasure(out *terminal.Printer, e *erasure) {
	out.Say("%s: erased %s.", e.Server, e.counts())
	if e.Rewritten > 0 {
		out.Say(`That rewrote %s of format 1. Against an older checkpoint, "audit verify" needs --accept-rewritten once.`, terminal.Count(e.Rewritten, "event"))
	}
}
