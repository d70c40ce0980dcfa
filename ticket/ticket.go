package ticket

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"encoding/base32"
	"errors"
	"fmt"
	"slices"
	"time"
)

var (
	// ErrInvalid reports a ticket that is malformed, forged, sealed with an
	// unknown key or bound to something else. The cases read alike on purpose.
	ErrInvalid = errors.New("ticket: invalid")
	// ErrExpired reports a genuine, rightly bound ticket that is past its expiry.
	ErrExpired = errors.New("ticket: expired")
	// ErrSpent reports a genuine ticket that was redeemed before.
	ErrSpent = errors.New("ticket: already spent")
)

// An ID names a ticket. It is no secret and grants nothing.
type ID [16]byte

var idEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// NewID returns a random ID.
func NewID() ID {
	var id ID
	rand.Read(id[:])
	return id
}

// String returns the ID as 26 characters of lower-case, unpadded base32.
func (id ID) String() string {
	var text [26]byte
	idEncoding.Encode(text[:], id[:])
	return string(text[:])
}

// A Binding is what a ticket is good for. The ticket does not carry it, and
// opens only against an equal one. An empty field matches only an empty field.
type Binding struct {
	Purpose   string // what the ticket does, such as "apply"
	Audience  string // the service that accepts it
	Tenant    string // the principal's organisation
	Principal string // who may present it
	Tool      string // the operation
	Arguments []byte // compared byte for byte, so encode them one way only
}

// SealOptions are the optional parts of a ticket.
type SealOptions struct {
	// ID is the ticket's id; the zero ID means a random one. Tickets that share
	// an id are one ticket to a Ledger, and should share an expiry too.
	ID ID
	// Payload, of up to 1 MiB, travels in the ticket, encrypted.
	Payload []byte
	// Readable leaves the payload unencrypted, for any holder to read. It still
	// cannot be changed.
	Readable bool
}

// OpenOptions adjust how a ticket is checked.
type OpenOptions struct {
	// Now is the time that the expiry is compared with. Zero means time.Now().
	Now time.Time
}

func (o *OpenOptions) now() time.Time {
	if o == nil || o.Now.IsZero() {
		return time.Now()
	}
	return o.Now
}

// A Ticket has passed every check. Only [Ring.Open] and [Ring.Redeem] fill one.
type Ticket struct {
	header  header
	payload []byte
}

// ID returns the ticket's authenticated id.
func (t *Ticket) ID() ID { return t.header.id }

// Payload returns what was sealed in the ticket, or nil if nothing was.
func (t *Ticket) Payload() []byte { return t.payload }

// Expires returns the first instant at which the ticket no longer opens.
func (t *Ticket) Expires() time.Time { return t.header.expiry() }

// Seal returns a ticket that opens against b until expires, which is rounded
// down to the millisecond. Without a payload it is 62 characters long. Every
// ticket is safe in a URL, starts with "pa1_" and ends in a letter.
func (r *Ring) Seal(b Binding, expires time.Time, opts *SealOptions) (string, error) {
	var o SealOptions
	if opts != nil {
		o = *opts
	}
	switch {
	case r.empty():
		return "", errNoKeys
	case expires.Before(time.UnixMilli(1)) || expires.After(time.UnixMilli(maxExpiry)):
		return "", fmt.Errorf("ticket: an expiry between the years 1970 and 10889 is required, not %v", expires)
	case len(o.Payload) > maxPayload:
		return "", fmt.Errorf("ticket: a payload of %d bytes is over the limit of %d", len(o.Payload), maxPayload)
	}

	key := r.keys[0].material()
	h := header{seal: sealHMAC, keyID: key.id, id: o.ID, expires: expires.UnixMilli()}
	if len(o.Payload) > 0 && !o.Readable {
		h.seal = sealAEAD
	}
	// The nonce owes nothing to the id, which a caller may choose and repeat.
	var random [len(ID{}) + nonceSize]byte
	if h.seal == sealAEAD || h.id == (ID{}) {
		rand.Read(random[:])
	}
	if h.id == (ID{}) {
		h.id = ID(random[nonceSize:])
	}

	w := scratches.Get().(*scratch)
	defer w.release()
	w.raw = h.appendTo(slices.Grow(w.raw[:0], headerSize+nonceSize+len(o.Payload)+2*tagSize))
	w.bound = appendBound(w.bound[:0], w.raw, &b)
	if h.seal == sealAEAD {
		w.raw = append(w.raw, random[:nonceSize]...)
		w.raw = key.aead.Seal(w.raw, w.raw[headerSize:], o.Payload, w.bound)
	} else {
		w.raw = key.appendMAC(append(w.raw, o.Payload...), w.bound, o.Payload)
	}
	return w.encode(), nil
}

// Open checks the seal, the binding and the expiry of s, in one call, and
// fails with [ErrInvalid] or [ErrExpired]. It spends nothing: a ticket opens
// any number of times. For single use call [Ring.Redeem].
func (r *Ring) Open(s string, b Binding, opts *OpenOptions) (*Ticket, error) {
	if r.empty() {
		return nil, errNoKeys
	}
	w := scratches.Get().(*scratch)
	defer w.release()
	if !w.decode(s) {
		return nil, ErrInvalid
	}
	h := parseHeader(w.raw)
	key := r.find(h.keyID)
	if key == nil {
		return nil, ErrInvalid
	}
	w.bound = appendBound(w.bound[:0], w.raw[:headerSize], &b)

	var payload []byte
	rest := w.raw[headerSize:]
	if h.seal == sealAEAD {
		var err error
		if payload, err = key.aead.Open(nil, rest[:nonceSize], rest[nonceSize:], w.bound); err != nil {
			return nil, ErrInvalid
		}
	} else {
		body := rest[:len(rest)-tagSize]
		tag := rest[len(rest)-tagSize:]
		if !hmac.Equal(tag, key.appendMAC(w.text[:0], w.bound, body)) {
			return nil, ErrInvalid
		}
		if len(body) > 0 {
			payload = bytes.Clone(body)
		}
	}
	if !opts.now().Before(h.expiry()) {
		return nil, ErrExpired
	}
	return &Ticket{header: h, payload: payload}, nil
}

// PeekID returns the id that s claims to have, or [ErrInvalid] if s is not
// shaped like a ticket. Anyone can claim any id: use it only to look up the
// [Binding] to open s against.
func PeekID(s string) (ID, error) {
	w := scratches.Get().(*scratch)
	defer w.release()
	if !w.decode(s) {
		return ID{}, ErrInvalid
	}
	return parseHeader(w.raw).id, nil
}
