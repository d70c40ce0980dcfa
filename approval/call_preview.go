package approval

import (
	"bytes"
	"cmp"
	"context"
	"strings"
	"unicode/utf8"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/safetext"
)

// A preview is part of a request's body, so an approval covers it. It is no
// part of the effect: requests with one effect are the same, whatever it says.

// A preview gets the room that the rest of a prompt leaves of this much.
const (
	promptLinesWithPreview = 40
	promptRunesWithPreview = 3400
	leastPreviewLines      = 5
	leastPreviewRunes      = 500
)

// addPreview gives the call's draft its preview, if the action has one.
func (c *call) addPreview(ctx context.Context) error {
	if c.act.preview == nil {
		return nil
	}
	r := c.rec
	judged, err := c.judge(ctx)
	if err != nil {
		return err
	}
	if judged.denial != "" {
		return newCallError(ErrDenied, "%s", judged.denial)
	}
	preview, err := c.makePreview(ctx, r)
	if err != nil {
		return c.planFailed(ctx, r, err)
	}
	if err := checkSize("preview", preview, c.g.opts.Limits); err != nil {
		return err
	}
	r.body = c.showPreview(*r.body, preview)
	r.Digest = r.body.digest()
	r.Previewed = true
	return nil
}

// recheckPreview returns a [Stale] error if r's preview is no longer what it was.
func (c *call) recheckPreview(ctx context.Context, r *record) error {
	if c.act.preview == nil {
		return nil
	}
	verdict, err := c.rule(ctx)
	if err != nil {
		return err
	}
	if verdict.deny {
		return Stale("the policy has come to deny it since it was planned")
	}
	preview, err := c.makePreview(ctx, r)
	if err != nil || bytes.Equal(preview, r.body.preview) {
		return err
	}
	return Stale("its preview changed since it was planned")
}

// makePreview returns the hook's text as a body holds it.
func (c *call) makePreview(ctx context.Context, r *record) ([]byte, error) {
	ctx, served := c.forHook(ctx, r)
	text, err := c.act.preview(ctx, served, r.body.effect)
	if err != nil {
		return nil, err
	}
	return exactjson.Marshal(cmp.Or(text, "(empty)"))
}

// addPreviewLines reports whether it shows all of the preview.
func addPreviewLines(lines *promptLines, r *record) bool {
	if !r.Previewed {
		return true
	}
	lines.add("Preview (its text may come from the agent):")
	used := utf8.RuneCountInString(strings.Join(*lines, "\n"))
	block, whole := safetext.Block(r.body.previewText(),
		max(promptLinesWithPreview-len(*lines), leastPreviewLines), max(promptRunesWithPreview-used, leastPreviewRunes))
	for _, line := range block {
		lines.add("  %s", line)
	}
	if !whole {
		lines.add("Part of the preview is left out.")
	}
	return whole
}
