package approval

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/planapply/planapply/approval/store"
)

// A body holds a request's large parts. It is stored as five lines: a salt,
// the arguments, the effect, and the last two as shown, if that differs. The
// salt keeps the digest, which reviewers see, from confirming a guessed secret.
type body struct {
	raw                    []byte
	args, effect           []byte
	shownArgs, shownEffect []byte
}

var newline = []byte{'\n'}

func newBody(args, effect, shownArgs, shownEffect []byte) *body {
	lines := [][]byte{[]byte(rand.Text()), args, effect, nil, nil}
	if !bytes.Equal(args, shownArgs) {
		lines[3] = shownArgs
	}
	if !bytes.Equal(effect, shownEffect) {
		lines[4] = shownEffect
	}
	return &body{bytes.Join(lines, newline), args, effect, shownArgs, shownEffect}
}

func parseBody(raw []byte) (*body, bool) {
	lines := bytes.SplitN(raw, newline, 5)
	if len(lines) != 5 {
		return nil, false
	}
	for i := 3; i < 5; i++ {
		if len(lines[i]) == 0 {
			lines[i] = lines[i-2]
		}
	}
	return &body{raw, lines[1], lines[2], lines[3], lines[4]}, true
}

func (b *body) digest() string {
	sum := sha256.Sum256(b.raw)
	return hex.EncodeToString(sum[:])
}

func (r *record) attach(e store.Entry) error {
	b, ok := parseBody(e.Value)
	if !ok || b.digest() != r.Digest {
		return fmt.Errorf("entry %q does not match its digest", e.Key)
	}
	r.body = b
	return nil
}
