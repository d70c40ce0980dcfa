package approval

import (
	"bytes"
	"context"
	"iter"
	"maps"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/policyfile"
)

// past yields the requests in view, for a replay by package policy. They have
// their secrets, which is why it is not exported.
func (v View) past(ctx context.Context) iter.Seq2[policyfile.Past, error] {
	return func(yield func(policyfile.Past, error) bool) {
		err := v.eachRecord(ctx, func(r *record) bool { return yield(r.past(), nil) })
		if err != nil {
			yield(policyfile.Past{}, v.g.report.toReaderError(ctx, err))
		}
	}
}

// eachRecord calls visit for the requests in view, oldest first, until it returns
// false. It leaves out erased ones, and plans that expired unused and so prompted nobody.
// A batch is visited as its items.
func (v View) eachRecord(ctx context.Context, visit func(*record) bool) error {
	if err := v.checkIdentity(); err != nil {
		return err
	}
	for e, err := range v.g.space.Scan(ctx, kv.Under(v.listingFor(&Filter{}))) {
		if err != nil {
			return err
		}
		r, err := v.load(ctx, kv.IDIn(e))
		if v.g.records.goneOrUnreadable(ctx, err) {
			continue
		}
		if err != nil {
			return err
		}
		calls := []*record{r}
		if r.isBatch() {
			if calls, err = v.g.records.loadItems(ctx, r); err != nil {
				return err
			}
		}
		for _, r := range calls {
			unused := r.State == StateExpired && !r.Presented
			if !unused && r.Erased == 0 && !visit(r) {
				return nil
			}
		}
	}
	return nil
}

func (r *record) past() policyfile.Past {
	p := policyfile.Past{
		Call: policyfile.Call{
			Tool:      r.Tool,
			Args:      r.body.args,
			Plan:      r.body.effect,
			Amounts:   maps.Clone(r.Amounts),
			Risk:      r.Risk,
			Caller:    policyfile.Caller(r.Caller),
			Untrusted: r.Need.Provenance.untrusted(),
		},
		HasSecrets:      !bytes.Equal(r.body.args, r.body.shownArgs) || !bytes.Equal(r.body.effect, r.body.shownEffect),
		RequestID:       r.ID,
		Summary:         r.Summary,
		Advisory:        r.Advisory,
		Selection:       r.Grounds.Selection,
		Created:         r.Created.Time(),
		Intent:          r.Intent,
		Was:             policyfile.Allow,
		Code:            r.Grounds.Code,
		ByHook:          r.Grounds.ByHook,
		Once:            r.Grounds.Once,
		InPerson:        r.Need.InPerson,
		AskedForOrigins: r.Need.Provenance.needsPerson(),
		ByStandingRule:  r.Grant.Via == ViaRule,
		MayHaveRun:      r.started(),
	}
	if !r.Filled.Key {
		p.Key = r.Key
	}
	for _, q := range r.Need.Reviewers {
		p.Reviewers = append(p.Reviewers, policyfile.Quorum(q))
	}
	for _, unit := range r.Filled.Units {
		delete(p.Amounts, unit)
	}
	switch {
	case r.State == StateRejected && r.Grant.Via == ViaHook:
		p.Was = policyfile.Deny
	case r.Need.Person && !p.ByStandingRule:
		p.Was = policyfile.Ask
	}
	if r.Grounds == (grounds{}) {
		// The code alone judged it, so what it needed shows what the code said.
		p.Once = r.Once
		p.ByHook = r.Need.AskedByHook || !r.Need.Person || p.Was == policyfile.Deny
		if p.ByHook || r.Need.hasQuorum() {
			p.Code = p.Was
		}
	}
	return p
}
