package approval

import (
	"bytes"
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/jsontype"
	"github.com/planapply/planapply/internal/redact"
	"github.com/planapply/planapply/internal/safetext"
)

// This file decides what people see of a new request. That is done once and
// stored, since a reviewer's program does not have the action's types.

// show gives the draft r its body and its summary.
func (c *call) show(ctx context.Context, r *record, args arguments, effect typedValue, impact Impact) error {
	plan, err := c.standIn(ctx, r, impact.Details, effect)
	if err != nil {
		return err
	}
	shownPlan := c.findSecrets(plan)[0]
	b := &body{args: args.json, effect: effect.json, shownArgs: args.shown.JSON, shownEffect: shownPlan.JSON}
	b.notes.Boxed = slices.Concat(args.boxed, effect.boxed)
	// An adapter's raw details are the whole effect, put in a better order.
	b.notes.Details = impact.Details != nil && jsontype.RawOf(plan.typ) == nil && !bytes.Equal(plan.json, effect.json)

	guesses := newGuessList(shownPlan.Guesses)
	guesses.add("arguments", args.shown.Guesses)
	if impact.Brief != nil {
		brief, err := c.standIn(ctx, r, impact.Brief, effect)
		if err != nil {
			return err
		}
		shownBrief := c.findSecrets(brief)[0]
		b.brief = shownBrief.JSON
		guesses.add("brief", shownBrief.Guesses)
	}

	// Secrets are not looked for by value here, or a model could hide the recipient
	// or the amount from a summary by repeating it as a password.
	summary := strings.TrimSpace(impact.Summary)
	r.Summary = c.summarize(redact.Sentence(summary), b.shortView())
	guesses.addText("(summary)", summary, redact.Sentence(summary))
	guesses.addText("(resource)", impact.Resource, redact.Sentence(impact.Resource))

	c.keepGuesses(b, guesses.all)
	r.body = b.sealed()
	r.Digest = r.body.digest()
	return nil
}

// standIn encodes a value that is shown in the effect's place. With none, it returns the effect.
func (c *call) standIn(ctx context.Context, r *record, value any, effect typedValue) (typedValue, error) {
	if value == nil {
		return effect, nil
	}
	shown := typedValue{typ: reflect.TypeOf(value)}
	err := recoverPanic(func() (err error) {
		shown.json, err = exactjson.Marshal(value)
		return cmp.Or(err, redact.CheckTags(shown.typ))
	})
	if err != nil {
		return typedValue{}, c.planFailed(ctx, r, internalError{err})
	}
	shown.boxed = append(redact.BoxedSecrets(value), effect.boxed...)
	return shown, checkSize("effect's description", shown.json, c.g.opts.Limits)
}

// valuesFollow comes after the action's name in a summary that lists the effect's values.
const valuesFollow = " with "

func (c *call) summarize(summary string, shownEffect []byte) string {
	if summary == "" {
		const fieldCount, fieldWidth = 6, 70
		values := strings.Join(safetext.Fields(shownEffect, fieldCount, fieldWidth), ", ")
		summary = c.act.name + valuesFollow + cmp.Or(values, "no arguments")
	}
	return safetext.Line(summary, maxSummary)
}

// showPreview returns a copy of the draft's body that has a preview.
func (c *call) showPreview(b body, preview []byte) *body {
	var text string
	_ = exactjson.Unmarshal(preview, &text) // It is a string.
	shown := text
	if echoes := redact.EchoesOf(c.findSecrets(c.drafted...)...); len(echoes) > 0 {
		shown = echoes.Except(b.shownArgs).Mask(text)
	}
	shown = redact.Text(shown)
	b.preview = preview
	b.shownPreview = encodeText(shown)

	if shown != text {
		var guesses guessList
		guesses.addText("(preview)", c.declaredEchoes().Except(b.shownArgs).Mask(text), shown)
		c.keepGuesses(&b, guesses.all)
	}
	return b.sealed()
}

func (c *call) declaredEchoes() redact.EchoSet {
	return redact.DeclaredEchoesOf(c.findSecrets(c.drafted...)...)
}

// keepGuesses stores what guesses hid, for [Gate.Reveal]. A declared secret that
// was copied to a field with no tag stays hidden.
func (c *call) keepGuesses(b *body, guesses []Revealed) {
	if len(guesses) == 0 {
		return
	}
	declared := c.declaredEchoes().Except(b.shownArgs)
	for i := range guesses {
		guesses[i].Value = declared.MaskJSON(guesses[i].Value)
	}
	b.addGuesses(guesses)
}

// A guessList gathers what guesses hid in all the parts of a request.
type guessList struct {
	all []Revealed
	// inPlan holds the plan's by path. Arguments often are the plan, or repeat it.
	inPlan map[string][]byte
}

func newGuessList(inPlan []redact.Guess) guessList {
	l := guessList{inPlan: map[string][]byte{}}
	for _, g := range inPlan {
		l.inPlan[g.Path] = g.Value
		l.all = append(l.all, Revealed{Path: g.Path, Value: g.Value})
	}
	return l
}

func (l *guessList) add(part string, guesses []redact.Guess) {
	for _, g := range guesses {
		if !bytes.Equal(l.inPlan[g.Path], g.Value) {
			l.all = append(l.all, Revealed{Path: part + "." + g.Path, Value: g.Value})
		}
	}
}

func (l *guessList) addText(path, text, shown string) {
	if shown != text {
		l.all = append(l.all, Revealed{Path: path, Value: encodeText(text)})
	}
}

func encodeText(text string) []byte {
	data, _ := exactjson.Marshal(text) // A string always encodes.
	return data
}
