package ticket

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/chacha20poly1305"
)

var ana = Binding{Purpose: "apply", Audience: "shop", Tenant: "acme", Principal: "ana", Tool: "refund", Arguments: []byte(`{"order":"A-17"}`)}

func newRing(t testing.TB) *Ring {
	r, err := NewRing(GenerateKey())
	require.NoError(t, err)
	return r
}

func seal(t testing.TB, r *Ring, opts *SealOptions) string {
	s, err := r.Seal(ana, time.Now().Add(time.Minute), opts)
	require.NoError(t, err)
	return s
}

func TestRoundTrip(t *testing.T) {
	r := newRing(t)
	sizes := []int{maxPayload}
	for n := range 100 {
		sizes = append(sizes, n)
	}
	for _, readable := range []bool{false, true} {
		for _, n := range sizes {
			payload := bytes.Repeat([]byte{byte(n)}, n)
			s := seal(t, r, &SealOptions{Payload: payload, Readable: readable})
			require.Regexp(t, `^pa1_[\w-]+[A-Za-z]$`, s)
			got, err := r.Open(s, ana, nil)
			require.NoError(t, err)
			require.Len(t, seal(t, r, nil), 62) // and reuses the buffers that got must not share
			require.True(t, bytes.Equal(payload, got.Payload()))
			require.NotZero(t, got.ID())
		}
	}
}

func TestEveryChangeIsInvalid(t *testing.T) {
	r := newRing(t)
	for _, opts := range []*SealOptions{nil, {Payload: []byte("plan")}, {Payload: []byte("plan"), Readable: true}} {
		s := seal(t, r, opts)
		for i := range len(s) {
			changes := []string{s[:i], s[:i] + s[i+1:]}
			for c := range byte(128) {
				changes = append(changes, s[:i]+string(c)+s[i+1:], s[:i]+string(c)+s[i:])
			}
			for _, changed := range changes {
				if _, err := r.Open(changed, ana, nil); changed != s {
					require.Same(t, ErrInvalid, err, "%q", changed)
				}
			}
		}
	}
}

func TestPayloadIsHiddenUnlessAsked(t *testing.T) {
	r, plan := newRing(t), []byte("the plan in the clear")
	for _, readable := range []bool{false, true} {
		var w scratch
		require.True(t, w.decode(seal(t, r, &SealOptions{Payload: plan, Readable: readable})))
		require.Equal(t, readable, bytes.Contains(w.raw, plan))
	}
}

func TestRepeatedIDGetsFreshNonces(t *testing.T) {
	r, id, nonces := newRing(t), NewID(), map[string]bool{}
	for range 100 {
		var w scratch
		require.True(t, w.decode(seal(t, r, &SealOptions{ID: id, Payload: []byte("plan")})))
		require.Equal(t, id, parseHeader(w.raw).id)
		nonces[string(w.raw[headerSize:][:nonceSize])] = true
	}
	require.Len(t, nonces, 100)
}

func TestSealRefuses(t *testing.T) {
	r := newRing(t)
	for _, expires := range []time.Time{{}, time.UnixMilli(0), time.UnixMilli(maxExpiry + 1), time.Unix(1<<60, 0)} {
		_, err := r.Seal(ana, expires, nil)
		require.ErrorContains(t, err, "expiry")
	}
	_, err := r.Seal(ana, time.Now(), &SealOptions{Payload: make([]byte, maxPayload+1)})
	require.ErrorContains(t, err, "over the limit")
	for _, empty := range []*Ring{nil, {}} {
		_, err = empty.Seal(ana, time.Now(), nil)
		require.ErrorIs(t, err, errNoKeys)
		_, err = empty.Open(seal(t, r, nil), ana, nil)
		require.ErrorIs(t, err, errNoKeys)
	}
}

func TestRotation(t *testing.T) {
	a, b := GenerateKey().Secret(), GenerateKey().Secret()
	ring := func(s string) *Ring {
		t.Setenv("TICKET_KEYS", s)
		r, err := RingFromEnv("TICKET_KEYS")
		require.NoError(t, err)
		return r
	}
	s := seal(t, ring(b+", "+a+"\n"), nil)
	_, err := ring(a+" "+b).Open(s, ana, nil)
	require.NoError(t, err)
	_, err = ring(a).Open(s, ana, nil)
	require.ErrorIs(t, err, ErrInvalid)
}

func TestBadKeys(t *testing.T) {
	good := GenerateKey().Secret()
	for text, want := range map[string]string{
		" , ":                  "no keys",
		good[:42]:              "key 1: a key of 42 characters is too short",
		good + "," + good[:20]: "key 2: a key of 20 characters is too short",
		good + "," + good:      "key 2 repeats",
		good + "é":             "printable ASCII",
	} {
		t.Setenv("TICKET_KEYS", text)
		_, err := RingFromEnv("TICKET_KEYS")
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "TICKET_KEYS")
		require.NotContains(t, err.Error(), good[:10])
	}
	_, err := ParseKey(good + "," + good)
	require.ErrorContains(t, err, "commas")
	_, err = NewRing(Key{})
	require.ErrorContains(t, err, "zero Key")
	k, err := ParseKey(" " + good + "\n")
	require.NoError(t, err)
	require.Equal(t, good, k.Secret())
}

func TestQuotesAreNoPartOfAKey(t *testing.T) {
	first := GenerateKey()
	second := GenerateKey()
	fill := strings.NewReplacer("A", first.Secret(), "B", second.Secret())
	for _, form := range []string{`"A"`, `'A'`, "`A`", `\"A\"`, ` "'A'" `} {
		k, err := ParseKey(fill.Replace(form))
		require.NoError(t, err, form)
		require.Equal(t, first.Secret(), k.Secret(), form)
	}
	for _, form := range []string{`"A,B"`, `'A B'`, `"A","B"`, `"A", 'B'`, `A,"B"`, `"'A','B'"`, "\"A, B\"\r\n"} {
		t.Setenv("TICKET_KEYS", fill.Replace(form))
		r, err := RingFromEnv("TICKET_KEYS")
		require.NoError(t, err, form)
		require.Len(t, r.keys, 2, form)
		require.Equal(t, first.Secret(), r.keys[0].Secret(), form)
		require.Equal(t, second.Secret(), r.keys[1].Secret(), form)
	}
	for _, form := range []string{`" A "`, `"A,B,"`, `""`} {
		_, err := ParseRing(fill.Replace(form))
		require.Error(t, err, form)
		require.NotContains(t, err.Error(), first.Secret())
	}
	for _, form := range []string{`"A`, `A'B`, `'A"`} { // Random text may hold quotes.
		k, err := ParseKey(fill.Replace(form))
		require.NoError(t, err, form)
		require.Equal(t, fill.Replace(form), k.Secret())
	}
}

func TestTicketsSealedWithAKeysQuotesStillOpen(t *testing.T) {
	fill := strings.NewReplacer("A", GenerateKey().Secret(), "B", GenerateKey().Secret())
	for _, form := range []string{`"A"`, `"A,B"`, `'A','B'`, `"A",A`} {
		text := fill.Replace(form)
		r, err := ParseRing(text)
		require.NoError(t, err, form)
		for written := range strings.SplitSeq(text, ",") {
			literal, err := derive(written)
			require.NoError(t, err)
			_, err = r.Open(seal(t, &Ring{keys: []Key{literal}}, nil), ana, nil)
			require.NoError(t, err, form)
		}
	}
}

func TestKeysAreNeverPrinted(t *testing.T) {
	k := GenerateKey()
	r, err := NewRing(k)
	require.NoError(t, err)
	type config struct {
		Key  Key
		Ring *Ring
		key  Key
		ptr  *Key
		ring *Ring
	}
	var out strings.Builder
	for _, v := range []any{k, &k, r, *r, config{k, r, k, &k, r}, []Key{k}} {
		for _, verb := range strings.Fields("%v %+v %#v %s %q %x %d %t %p") {
			fmt.Fprintf(&out, verb, v)
		}
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "v", v)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "v", v)
		require.NoError(t, json.NewEncoder(&out).Encode(v))
	}
	require.NotContains(t, out.String(), k.Secret())
	require.NotContains(t, out.String(), fmt.Sprintf("%x", k.Secret()))
	require.NotContains(t, out.String(), "ticket.material={", "derived keys were reached")
}

func BenchmarkSealOpen(b *testing.B) {
	r, payload, expires := newRing(b), make([]byte, 200), time.Now().Add(time.Hour)
	for _, c := range []struct {
		name string
		opts *SealOptions
	}{{"hidden", &SealOptions{Payload: payload}}, {"readable", &SealOptions{Payload: payload, Readable: true}}, {"bare", nil}} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				s, _ := r.Seal(ana, expires, c.opts)
				if _, err := r.Open(s, ana, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	// The cipher with a random nonce, and base64: no header, binding or expiry.
	b.Run("raw", func(b *testing.B) {
		aead, err := chacha20poly1305.NewX(make([]byte, chacha20poly1305.KeySize))
		require.NoError(b, err)
		b.ReportAllocs()
		for b.Loop() {
			nonce := make([]byte, nonceSize, nonceSize+len(payload)+tagSize)
			rand.Read(nonce)
			raw, _ := encoding.DecodeString(encoding.EncodeToString(aead.Seal(nonce, nonce, payload, nil)))
			if _, err := aead.Open(nil, raw[:nonceSize], raw[nonceSize:], nil); err != nil {
				b.Fatal(err)
			}
		}
	})
}
