// Package pins remembers the definitions of a proxied server's tools, so that one
// which is new or changed can be held back until a person has read it. The proxy
// calls [Observe], and the command [Read] and [Accept].
package pins

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/pinshelf"
)

const (
	// maxRounds bounds the tries of a write that others keep getting ahead of.
	maxRounds = 20
	// maxHeld is when held tools that the server no longer lists are forgotten.
	maxHeld = 1000
)

// Tools holds definitions by name, each as [Canonical] spells it.
type Tools map[string]json.RawMessage

// Names returns the names in order.
func (t Tools) Names() []string { return slices.Sorted(maps.Keys(t)) }

// Pins are what is stored for one server.
type Pins struct {
	// Trusted is nil until the server's first listing.
	Trusted Tools `json:"trusted"`
	// Held are the definitions that were last seen to be new or changed.
	Held Tools `json:"held"`
}

// Canonical spells a definition so that the order of its keys does not count.
func Canonical(definition json.RawMessage) json.RawMessage {
	if canonical, err := exactjson.Canonical(definition, 0); err == nil {
		return canonical
	}
	// Decoders differ on what it means, so only this very spelling is the same.
	var compact bytes.Buffer
	_ = json.Compact(&compact, definition) // It came out of a message that was valid.
	return compact.Bytes()
}

// Untrusted returns those of the listed tools that are not as they were pinned.
func (p Pins) Untrusted(listed Tools) Tools {
	untrusted := Tools{}
	for name, definition := range listed {
		if !bytes.Equal(p.Trusted[name], definition) {
			untrusted[name] = definition
		}
	}
	return untrusted
}

// Read returns a server's pins.
func Read(ctx context.Context, shelf pinshelf.Shelf) (Pins, error) {
	p, _, err := read(ctx, shelf)
	return p, err
}

func read(ctx context.Context, shelf pinshelf.Shelf) (p Pins, version int64, err error) {
	value, version, err := shelf.Read(ctx)
	if err != nil || version == 0 {
		return Pins{}, 0, err
	}
	// Taking damaged pins for none would trust whatever is listed next.
	if err := json.Unmarshal(value, &p); err != nil || p.Trusted == nil {
		return Pins{}, 0, errors.New("the stored pins are damaged")
	}
	if p.Held == nil {
		p.Held = Tools{}
	}
	return p, version, nil
}

// update stores what change makes of the pins, unless its note has no text.
func update(ctx context.Context, shelf pinshelf.Shelf, change func(*Pins) pinshelf.Note) (Pins, error) {
	for range maxRounds {
		p, version, err := read(ctx, shelf)
		if err != nil {
			return Pins{}, err
		}
		note := change(&p)
		if note.Text == "" {
			return p, nil
		}
		value, err := exactjson.Marshal(p)
		if err != nil {
			return Pins{}, err
		}
		if stored, err := shelf.Replace(ctx, version, value, note); stored || err != nil {
			return p, err
		}
	}
	return Pins{}, errors.New("the pins kept changing while they were written")
}

// Observe records a whole listing, and returns the tools to hold back. The first
// listing is trusted.
func Observe(ctx context.Context, shelf pinshelf.Shelf, listed Tools) (held Tools, err error) {
	p, err := update(ctx, shelf, func(p *Pins) pinshelf.Note {
		if p.Trusted == nil {
			p.Trusted = Tools{}
			maps.Copy(p.Trusted, listed)
			return pinshelf.Note{Text: fmt.Sprintf("pinned the first listing, of %d tools", len(listed))}
		}
		return p.hold(listed)
	})
	if err != nil {
		return nil, err
	}
	return p.Untrusted(listed), nil
}

// hold brings Held up to date with a listing. It keeps the tools that are not
// listed, since a server lists some only to some clients.
func (p *Pins) hold(listed Tools) pinshelf.Note {
	untrusted := p.Untrusted(listed)
	var added, restored []string
	for _, name := range listed.Names() {
		switch definition := untrusted[name]; {
		case bytes.Equal(definition, p.Held[name]):
		case definition == nil:
			restored = append(restored, name)
			delete(p.Held, name)
		default:
			added = append(added, name)
			p.Held[name] = definition
		}
	}
	if len(p.Held) > maxHeld {
		p.Held = untrusted
	}
	var parts []string
	if added != nil {
		parts = append(parts, "hidden as new or changed: "+strings.Join(added, ", "))
	}
	if restored != nil {
		parts = append(parts, "as pinned again: "+strings.Join(restored, ", "))
	}
	return pinshelf.Note{Text: strings.Join(parts, "; ")}
}

// Accept pins exactly the definitions that a person was shown. A tool that has
// changed again since stays held.
func Accept(ctx context.Context, shelf pinshelf.Shelf, shown Tools, by string) (Pins, error) {
	return update(ctx, shelf, func(p *Pins) pinshelf.Note {
		if p.Trusted == nil || len(shown) == 0 {
			return pinshelf.Note{}
		}
		maps.Copy(p.Trusted, shown)
		p.Held = p.Untrusted(p.Held)
		return pinshelf.Note{By: by, Text: "accepted: " + strings.Join(shown.Names(), ", ")}
	})
}
