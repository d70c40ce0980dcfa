package approval

import (
	"context"
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/internal/redact"
)

// This file lets the policy file fill in what an action's Describe leaves empty.

// filledParts say which parts of a request's impact came from the file.
type filledParts struct {
	Summary  bool     `json:"summary,omitempty"`
	Resource bool     `json:"resource,omitempty"`
	Key      bool     `json:"key,omitempty"`
	Units    []string `json:"units,omitempty"`
}

// under returns the action with the Once that an enforced file, which may be
// nil, gives it, if that is longer than its own.
func (act *untypedAction) under(file *policyfile.File) *untypedAction {
	entry := act.entryIn(file)
	if entry == nil || entry.Once <= act.once {
		return act
	}
	longer := *act
	longer.once = entry.Once
	return &longer
}

// fillDraft completes the impact of a request that is being planned.
func (c *call) fillDraft(ctx context.Context, impact *Impact, args, effect []byte) (filledParts, error) {
	given, err := c.describeByFile(ctx, c.act.entryIn(c.policyFile().Enforced()), args, effect)
	if err != nil {
		return filledParts{}, c.fileFailed(ctx, err)
	}
	return fill(impact, given), nil
}

// fillAgain completes the impact of the call's waiting request, as the file now
// would. It reports whether that gives the request another summary. The code's
// own summary may change freely, since it is the effect that is approved.
func (c *call) fillAgain(ctx context.Context, impact *Impact) (summaryChanged bool, err error) {
	r := c.rec
	entry := c.act.entryIn(c.policyFile().Enforced())
	if entry == nil {
		// A file that no longer covers the action gives it nothing else, so the
		// request keeps what it had.
		fill(impact, r.filledImpact())
		return false, nil
	}
	given, err := c.describeByFile(ctx, entry, r.body.args, r.body.effect)
	if err != nil {
		return false, c.fileFailed(ctx, err)
	}
	if !fill(impact, given).Summary {
		return r.Filled.Summary, nil
	}
	return c.summarize(redact.Sentence(strings.TrimSpace(impact.Summary)), nil) != r.Summary, nil
}

// describeByFile returns what an entry, which may be nil, says that a call means.
func (c *call) describeByFile(ctx context.Context, entry *policyfile.Entry, args, effect []byte) (impact policyfile.Impact, err error) {
	if entry == nil || !entry.Describes {
		return policyfile.Impact{}, nil
	}
	err = recoverPanic(func() (err error) {
		impact, err = entry.Describe(c.fileInput(ctx, args, effect))
		return err
	})
	return impact, err
}

// filledImpact returns the resource and the amounts that a file gave r.
func (r *record) filledImpact() policyfile.Impact {
	var given policyfile.Impact
	if r.Filled.Resource {
		given.Resource = r.Resource
	}
	if r.Filled.Units != nil {
		given.Amounts = map[string]int64{}
	}
	for _, unit := range r.Filled.Units {
		given.Amounts[unit] = r.Amounts[unit]
	}
	return given
}

// keyChanged reports whether r would now have another key. One that the file
// has stopped giving stays, since r does not hold its text and it only adds care.
func (r *record) keyChanged(key string) bool {
	return r.keyOf(key) != r.Key && (key != "" || !r.Filled.Key)
}

func fill(impact *Impact, given policyfile.Impact) filledParts {
	var filled filledParts
	if strings.TrimSpace(impact.Summary) == "" && strings.TrimSpace(given.Summary) != "" {
		impact.Summary = given.Summary
		filled.Summary = true
	}
	if impact.Resource == "" && given.Resource != "" {
		impact.Resource = given.Resource
		filled.Resource = true
	}
	if impact.Key == "" && given.Key != "" {
		impact.Key = given.Key
		filled.Key = true
	}
	for unit := range given.Amounts {
		if _, stated := impact.Amounts[unit]; !stated {
			filled.Units = append(filled.Units, unit)
		}
	}
	slices.Sort(filled.Units)
	impact.Amounts = policyfile.Filled(impact.Amounts, given.Amounts)
	return filled
}
