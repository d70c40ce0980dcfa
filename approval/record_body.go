package approval

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/redact"
)

// A body holds a request's large parts, each of them JSON or nil. It is stored
// as lines, in the order of the constants below.
type body struct {
	raw    []byte
	args   []byte
	effect []byte
	// shownEffect is the masked effect, or the [Impact.Details] that stand for it.
	shownArgs    []byte
	shownEffect  []byte
	preview      []byte
	shownPreview []byte
	brief        []byte
	guessed      []byte // A list of [Revealed].

	notes bodyNotes
	// hasNotes is false in format 1, and where there is nothing to note.
	hasNotes bool
}

// The lines of a stored body. One that is shown as it is has an empty line for
// its shown form. Empty lines after the fifth are left off the end.
const (
	lineSalt = iota // It keeps the digest, which reviewers see, from confirming a guessed secret.
	lineArgs
	lineEffect
	lineShownArgs
	lineShownEffect
	linePreview
	lineShownPreview
	lineBrief
	lineGuessed
	lineNotes
	bodyLines

	leastBodyLines = linePreview
)

// bodyNotes say how what is shown came about.
type bodyNotes struct {
	// Details means that shownEffect describes the effect, and is not the effect.
	Details bool `json:"details,omitempty"`
	// Boxed are the keys of secret fields behind interfaces, which only the Go values showed.
	Boxed []string `json:"boxed,omitempty"`
	// Guessed are the first paths of the GuessedCount at which a guess hid something.
	Guessed      []string `json:"guessed,omitempty"`
	GuessedCount int      `json:"guessed_count,omitempty"`
}

const maxGuessedPaths = 20

var newline = []byte{'\n'}

// sealed returns a copy of b that has its stored form.
func (b body) sealed() *body {
	lines := make([][]byte, bodyLines)
	lines[lineSalt] = []byte(rand.Text())
	lines[lineArgs] = b.args
	lines[lineEffect] = b.effect
	lines[lineShownArgs] = unlessEqual(b.shownArgs, b.args)
	lines[lineShownEffect] = unlessEqual(b.shownEffect, b.effect)
	lines[linePreview] = b.preview
	lines[lineShownPreview] = unlessEqual(b.shownPreview, b.preview)
	lines[lineBrief] = b.brief
	lines[lineGuessed] = b.guessed
	b.hasNotes = lines[lineShownEffect] != nil || b.guessed != nil || len(b.notes.Boxed) > 0
	if b.hasNotes {
		lines[lineNotes], _ = exactjson.Marshal(&b.notes) // Strings and numbers always encode.
	}
	for len(lines) > leastBodyLines && lines[len(lines)-1] == nil {
		lines = lines[:len(lines)-1]
	}
	b.raw = bytes.Join(lines, newline)
	return &b
}

func unlessEqual(shown, original []byte) []byte {
	if bytes.Equal(shown, original) {
		return nil
	}
	return shown
}

// parseBody returns nil unless raw is the body that has the given digest.
func parseBody(raw []byte, digest string) *body {
	lines := bytes.Split(raw, newline)
	b := &body{raw: raw}
	if len(lines) < leastBodyLines || b.digest() != digest {
		return nil
	}
	lineOr := func(i int, otherwise []byte) []byte {
		if i >= len(lines) || len(lines[i]) == 0 {
			return otherwise
		}
		return lines[i]
	}
	b.args = lines[lineArgs]
	b.effect = lines[lineEffect]
	b.shownArgs = lineOr(lineShownArgs, b.args)
	b.shownEffect = lineOr(lineShownEffect, b.effect)
	b.preview = lineOr(linePreview, nil)
	b.shownPreview = lineOr(lineShownPreview, b.preview)
	b.brief = lineOr(lineBrief, nil)
	b.guessed = lineOr(lineGuessed, nil)
	notes := lineOr(lineNotes, nil)
	b.hasNotes = notes != nil
	if b.hasNotes && json.Unmarshal(notes, &b.notes) != nil {
		return nil
	}
	return b
}

func (b *body) digest() string {
	sum := sha256.Sum256(b.raw)
	return hex.EncodeToString(sum[:])
}

// shortView returns what the model and the caller's form are shown.
func (b *body) shortView() []byte {
	if b.brief != nil {
		return b.brief
	}
	return b.shownEffect
}

// showsDetails reports whether people see a description in place of the effect.
func (b *body) showsDetails() bool {
	if b.hasNotes {
		return b.notes.Details
	}
	return !redact.IsMaskOf(b.shownEffect, b.effect)
}

// previewText returns the preview for people, or "" if there is none.
func (b *body) previewText() (text string) {
	if b.shownPreview != nil {
		_ = json.Unmarshal(b.shownPreview, &text) // The digest vouches for it.
	}
	return text
}

// revealed returns what guesses hid.
func (b *body) revealed() (all []Revealed) {
	if b.guessed != nil {
		_ = json.Unmarshal(b.guessed, &all) // The digest vouches for it.
	}
	return all
}

// addGuesses is for a body that is yet to be sealed.
func (b *body) addGuesses(guesses []Revealed) {
	all := slices.Concat(b.revealed(), guesses)
	b.guessed, _ = exactjson.Marshal(all) // The values are valid JSON.
	b.notes.GuessedCount = len(all)
	b.notes.Guessed = nil
	for _, g := range all[:min(len(all), maxGuessedPaths)] {
		b.notes.Guessed = append(b.notes.Guessed, g.Path)
	}
}
