package approval

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/itemlist"
	"github.com/planapply/planapply/internal/safetext"
)

// This file makes the records of a batch and its items, and stores nothing.

// batchProblems gathers what is wrong with items, so that one error names them all.
type batchProblems struct {
	itemlist.Problems
	first *Error
}

func (p *batchProblems) add(item int, e *Error) {
	p.first = cmp.Or(p.first, e)
	p.Add(item, e.Message)
}

// err returns nil if there are none. Its code is that of the first.
func (p *batchProblems) err() error {
	if p.first == nil {
		return nil
	}
	return newCallError(p.first.Code, "no item was planned. %s", p.String()).
		withNext("Correct those items or leave them out, and plan the batch again. Do not try a denied one another way.").withCause(p.first.cause)
}

// draftItems plans and judges each item as a call of its own would.
func (c *call) draftItems(ctx context.Context, inputs []any, decodeEffect func(int, []byte) error) ([]*record, error) {
	limits := c.g.opts.Limits
	var drafts []*record
	var problems batchProblems
	var argumentBytes, effectBytes int
	firstWith := map[string]int{}
	for i, in := range inputs {
		item := c.forItem(nil)
		err := item.draftAndJudge(ctx, in, func(effect []byte) error { return decodeEffect(i, effect) })
		if err != nil {
			e := c.g.report.toPublicError(ctx, err)
			if e.fromStore || ctx.Err() != nil {
				return nil, e
			}
			problems.add(i, e)
			continue
		}
		r := item.rec
		argumentBytes += len(r.body.args)
		effectBytes += len(r.body.effect) + len(r.body.preview)
		if argumentBytes > limits.ArgumentBytes || effectBytes > limits.EffectBytes {
			return nil, newCallError(ErrInvalidArguments, "the items together pass the limit on arguments (ArgumentBytes) or on effects (EffectBytes)").
				withNext("Plan a smaller batch.")
		}
		if r.Need.Phrase != "" {
			problems.add(i, newCallError(ErrInvalidArguments, "it needs a typed confirmation, so it must be planned by itself"))
		} else if e := noteOverlap(firstWith, i, r); e != nil {
			problems.add(i, e)
		}
		drafts = append(drafts, r)
	}
	return drafts, problems.err()
}

// noteOverlap notes what item i alone may have in its batch, and says if an
// earlier one has it already.
func noteOverlap(firstWith map[string]int, i int, r *record) *Error {
	for _, part := range [][2]string{{"effect", r.Intent}, {"key", r.Key}, {"resource", r.Resource}} {
		what, value := part[0], part[1]
		if value == "" {
			continue
		}
		if first, taken := firstWith[what+" "+value]; taken {
			return newCallError(ErrInvalidArguments, "it has the same %s as %s", what, itemlist.Name(first))
		}
		firstWith[what+" "+value] = i
	}
	return nil
}

// draftBatch returns the record of a batch of these items, and ties them to it.
// It holds none of their text, so erasing an item leaves no copy.
func (c *call) draftBatch(items []*record) *record {
	var intents, digests []string
	totals := Amounts{}
	riskiest := items[0]
	for _, item := range items {
		intents = append(intents, item.Intent)
		digests = append(digests, strconv.Quote(item.Digest))
		for unit, amount := range item.Amounts {
			totals[unit] += amount // 500 amounts below 2^53 cannot overflow.
		}
		if item.Risk.Level > riskiest.Risk.Level {
			riskiest = item
		}
	}

	c.args = fmt.Appendf(nil, `{"items":%d}`, len(items))
	// In any order it is the same call, so that shuffling gets a model no more forms.
	r := c.newRecord(arguments{call: kv.Fingerprint(slices.Sorted(slices.Values(intents))...)})
	r.Intent = kv.Fingerprint("batch", kv.Fingerprint(intents...))
	effect := []byte("[" + strings.Join(digests, ",") + "]")
	r.body = body{args: c.args, shownArgs: c.args, effect: effect, shownEffect: effect}.sealed()
	r.Digest = r.body.digest()
	r.Previewed = riskiest.Previewed
	r.Amounts = totals
	r.Risk = riskiest.Risk
	r.Summary = summarizeBatch(c.act.name, len(items), totals)
	now := c.g.space.Now()
	r.Created = c.g.space.Clock.Stamp(now, 0)
	r.Expires = now.Add(c.act.ticketTTL)
	for _, item := range items {
		r.Items = append(r.Items, item.ID)
		item.Batch = r.ID
		item.Expires = r.Expires
	}
	return r
}

func summarizeBatch(action string, count int, totals Amounts) string {
	summary := fmt.Sprintf("Batch of %d %s calls", count, action)
	if count == 1 {
		summary = fmt.Sprintf("Batch of 1 %s call", action)
	}
	var sums []string
	for _, unit := range slices.Sorted(maps.Keys(totals)) {
		sums = append(sums, fmt.Sprintf("%d %s", totals[unit], unit))
	}
	if len(sums) > 0 {
		summary += ", " + strings.Join(sums, " and ") + " in all"
	}
	return safetext.Line(summary, maxSummary)
}
