package approval

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
)

// A body holds a request's large parts. It is stored as five lines: a salt,
// the arguments, the effect, and those two as shown, each empty if it is shown
// as it is. The salt keeps the digest, which reviewers see, from confirming a
// guessed secret. A sixth line, if there is one, is the preview as a JSON string.
type body struct {
	raw         []byte
	args        []byte
	effect      []byte
	shownArgs   []byte
	shownEffect []byte
	preview     []byte
}

var newline = []byte{'\n'}

func newBody(args, effect, shownArgs, shownEffect []byte) *body {
	lines := [][]byte{[]byte(rand.Text()), args, effect, unlessEqual(shownArgs, args), unlessEqual(shownEffect, effect)}
	return &body{raw: bytes.Join(lines, newline), args: args, effect: effect, shownArgs: shownArgs, shownEffect: shownEffect}
}

// withPreview returns a copy of b that has a preview.
func (b body) withPreview(preview []byte) *body {
	b.raw = slices.Concat(b.raw, newline, preview)
	b.preview = preview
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
	lines := bytes.SplitN(raw, newline, 6)
	if len(lines) < 5 {
		return nil
	}
	b := &body{raw: raw, args: lines[1], effect: lines[2], shownArgs: lines[3], shownEffect: lines[4]}
	if len(lines) == 6 {
		b.preview = lines[5]
	}
	if len(b.shownArgs) == 0 {
		b.shownArgs = b.args
	}
	if len(b.shownEffect) == 0 {
		b.shownEffect = b.effect
	}
	if b.digest() != digest {
		return nil
	}
	return b
}

func (b *body) digest() string {
	sum := sha256.Sum256(b.raw)
	return hex.EncodeToString(sum[:])
}
