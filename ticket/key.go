package ticket

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"strings"
	"sync"

	"golang.org/x/crypto/chacha20poly1305"
)

// minSecret is the length of 32 bytes in base64, the densest usual encoding.
const minSecret = 43

// A Key is a secret that seals and opens tickets. Printing, logging or
// marshalling one never shows the secret; only [Key.Secret] does.
// The zero Key is not usable.
type Key struct {
	// A closure, because fmt can reach through pointers in unexported fields,
	// where no String method protects them, but never into a function.
	material func() *material
}

// material is everything derived from one secret, computed once.
type material struct {
	secret string
	id     [keyIDSize]byte
	aead   cipher.AEAD
	macs   sync.Pool // of keyed hash.Hash
	// quoted is derived from the secret with the quotes that it was given in, or
	// is nil. The first release sealed with that, and its tickets must still open.
	quoted *material
}

// GenerateKey returns a new key of 256 random bits.
func GenerateKey() Key {
	var b [32]byte
	rand.Read(b[:])
	k, err := derive(encoding.EncodeToString(b[:]))
	if err != nil {
		panic(err) // only where the runtime forbids the ciphers
	}
	return k
}

// ParseKey reads the text of [Key.Secret], or any random text of at least 43
// printable ASCII characters without spaces or commas, such as the output of
// "openssl rand -base64 32". White space and a pair of quotes around it are
// ignored. The text is not stretched, so it must be random and not a pass phrase.
func ParseKey(s string) (Key, error) {
	s = strings.TrimSpace(s)
	k, err := parseKey(unquote(s), s)
	if err != nil {
		return Key{}, fmt.Errorf("ticket: %w", err)
	}
	return k, nil
}

// parseKey reads s, which is what is left of written without its quotes.
func parseKey(s, written string) (Key, error) {
	if strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' || r == ',' }) {
		return Key{}, errors.New("a key must be printable ASCII without spaces or commas")
	}
	if len(s) < minSecret {
		return Key{}, fmt.Errorf("a key of %d characters is too short: it needs %d or more (try: openssl rand -base64 32)", len(s), minSecret)
	}
	k, err := derive(s)
	if err != nil || s == written {
		return k, err
	}
	quoted, err := derive(written)
	if err != nil {
		return Key{}, err
	}
	k.material().quoted = quoted.material()
	return k, nil
}

// unquote removes the quotes round s. A shell would have, but "docker run
// --env-file" and many secret stores pass them on.
func unquote(s string) string {
	if inner, quoted := cutQuotes(s); quoted {
		return unquote(inner)
	}
	return s
}

// cutQuotes removes one pair of quotes from the ends of s, if it has one.
func cutQuotes(s string) (inner string, quoted bool) {
	for _, quote := range []string{`"`, `'`, "`", `\"`} {
		inner, opens := strings.CutPrefix(s, quote)
		inner, closes := strings.CutSuffix(inner, quote)
		if opens && closes {
			return inner, true
		}
	}
	return s, false
}

func derive(secret string) (Key, error) {
	sub := func(use string, n int) ([]byte, error) {
		return hkdf.Key(sha256.New, []byte(secret), nil, "planapply ticket v1 "+use, n)
	}
	id, idErr := sub("key id", keyIDSize)
	macKey, macErr := sub("hmac", sha256.Size)
	aeadKey, aeadErr := sub("aead", chacha20poly1305.KeySize)
	if err := errors.Join(idErr, macErr, aeadErr); err != nil {
		return Key{}, err
	}
	aead, err := chacha20poly1305.NewX(aeadKey)
	if err != nil {
		return Key{}, err
	}
	m := &material{secret: secret, id: [keyIDSize]byte(id), aead: aead}
	m.macs.New = func() any { return hmac.New(sha256.New, macKey) }
	return Key{func() *material { return m }}, nil
}

// Secret returns the text that [ParseKey] reads. Keep it as you would a password.
func (k Key) Secret() string {
	if k.material == nil {
		return ""
	}
	return k.material().secret
}

// String names the key by its id, which every ticket shows and is no secret.
func (k Key) String() string {
	if k.material == nil {
		return "ticket.Key(none)"
	}
	return fmt.Sprintf("ticket.Key(%x)", k.material().id)
}

// appendMAC appends the truncated HMAC of bound followed by payload.
func (m *material) appendMAC(dst, bound, payload []byte) []byte {
	h := m.macs.Get().(hash.Hash)
	defer m.macs.Put(h)
	h.Reset()
	h.Write(bound)
	h.Write(payload)
	return h.Sum(dst)[:len(dst)+tagSize]
}
