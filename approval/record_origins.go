package approval

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/internal/origins"
	"github.com/planapply/planapply/internal/identifier"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/risk"
)

const (
	// maxOrigins is the most that a request lists.
	maxOrigins = 100
	// shownOrigins is how many of them every surface shows, and so how many an approval clears.
	shownOrigins = 5

	maskedValue = "[secret]"
)

// A provenance is what is known of where a request's values came from. Like the
// rest of a [need] it only grows, even if a value is cleared or its window ends.
type provenance struct {
	// Origins has those that were found last first.
	Origins []storedOrigin `json:"origins,omitempty"`
	// Count includes those past maxOrigins. A ballot counts only if its voter was
	// told of as many.
	Count int `json:"count,omitempty"`
	// Incomplete means that not all that the caller read could be looked up, and
	// Suspect that the request has a value which may be from there.
	Incomplete bool `json:"incomplete,omitempty"`
	Suspect    bool `json:"suspect,omitempty"`
}

type storedOrigin struct {
	Origin
	// ID tells values apart, even masked ones. See [body.valueID].
	ID     string        `json:"id"`
	Window time.Duration `json:"window"`
}

func (p provenance) needsPerson() bool { return p.Count > 0 || p.Incomplete }

// untrusted reports whether the request is scored and judged as one that carries
// an untrusted value. A suspect one is, or a flood of content could lower a verdict.
func (p provenance) untrusted() bool { return p.Count > 0 || p.Suspect }

// why says why p needs a person, or returns "". It quotes no value.
func (p provenance) why() string {
	switch {
	case p.Count == 1:
		return "it carries a value from content that the model read"
	case p.Count > 1:
		return fmt.Sprintf("it carries %d values from content that the model read", p.Count)
	case p.Incomplete:
		return "the server could not keep track of all that the model lately read, so any value may have come from there"
	}
	return ""
}

// shown returns the origins that every surface shows.
func (p provenance) shown() []storedOrigin { return p.Origins[:min(len(p.Origins), shownOrigins)] }

func publicOrigins(stored []storedOrigin) []Origin {
	var list []Origin
	for _, o := range stored {
		list = append(list, o.Origin)
	}
	return list
}

// with returns p and what a trace of b's arguments adds to it.
func (p provenance) with(trace origins.Trace, b *body) provenance {
	grown := p
	grown.Incomplete = p.Incomplete || trace.Incomplete
	grown.Suspect = p.Suspect || trace.Suspect

	var fresh []storedOrigin
	isShown := b.shownValues()
	for _, f := range trace.Findings {
		if len(p.Origins)+len(fresh) == maxOrigins {
			break
		}
		o := storedOrigin{Origin: Origin{Value: maskedValue, Tool: f.Source, Time: f.ReadAt.Time()}, ID: b.valueID(f.Key), Window: f.Window}
		if p.lists(o) {
			continue
		}
		if shown, ok := isShown(f); ok {
			o.Value = safetext.Line(shown, maxLabel)
		}
		fresh = append(fresh, o)
	}
	grown.Origins = append(fresh, p.Origins...)
	grown.Count = max(p.Count+len(fresh), len(trace.Findings))
	return grown
}

// withItem returns the provenance of a batch, p, with that of one of its items.
func (p provenance) withItem(item provenance) provenance {
	fresh := slices.DeleteFunc(slices.Clone(item.Origins), p.lists)
	fresh = fresh[:min(len(fresh), maxOrigins-len(p.Origins))]
	return provenance{
		Origins:    append(fresh, p.Origins...),
		Count:      max(p.Count+len(fresh), item.Count),
		Incomplete: p.Incomplete || item.Incomplete,
		Suspect:    p.Suspect || item.Suspect,
	}
}

func (p provenance) lists(o storedOrigin) bool {
	return slices.ContainsFunc(p.Origins, func(listed storedOrigin) bool { return listed.ID == o.ID })
}

// exceeds reports whether p has grown since it was earlier.
func (p provenance) exceeds(earlier provenance) bool {
	return p.Count != earlier.Count || p.Incomplete != earlier.Incomplete || p.Suspect != earlier.Suspect
}

// raiseOrigins gives a waiting request what was found after it was planned.
// Whoever has approved it did not know, so their ballots are dropped.
func (ch *change) raiseOrigins(grown provenance, assessed risk.Assessment) {
	r := ch.rec
	r.Traced = true
	r.Need.Person = true
	r.Need.Provenance = grown
	r.Risk = assessed
	r.Ballots = r.Need.ballotsCovering(r.Ballots)
	if r.State == StateApproved && !r.isItem() {
		ch.present()
		ch.takeBackApproval()
	}
	ch.logForFollowers(EventRaised).Reason = r.Need.why()
}

// valueID is salted as the body is, so that it confirms no guess of a secret.
func (b *body) valueID(key string) string {
	salt, _, _ := bytes.Cut(b.raw, newline)
	return kv.Fingerprint(string(salt), key)
}

// shownValues returns a function that gives a value as the masked arguments have
// it, and reports whether they do.
func (b *body) shownValues() func(origins.Finding) (string, bool) {
	var shown map[string]string
	return func(f origins.Finding) (string, bool) {
		if bytes.Equal(b.args, b.shownArgs) {
			return f.Value, true
		}
		if shown == nil {
			shown = valuesIn(b.shownArgs)
		}
		if text, ok := shown[f.Key]; ok {
			return text, true
		}
		// Of a URL with a secret in it, the host is still in view.
		host, ok := identifier.HostOf(f.Key)
		_, inView := shown[host.Key]
		return host.Text, ok && inView
	}
}

// valuesIn returns the identifiers in a JSON value, and the hosts of its URLs, by their keys.
func valuesIn(data []byte) map[string]string {
	values := map[string]string{}
	var add func(ids []identifier.Identifier)
	add = func(ids []identifier.Identifier) {
		for _, id := range ids {
			if host, ok := identifier.HostOf(id.Key); ok {
				values[host.Key] = host.Text
			}
			values[id.Key] = id.Text
			add(id.Parts)
		}
	}
	identifier.Fields(string(data), nil, func(f identifier.Field) { add(identifier.Find(f)) })
	return values
}

// shownDigest is [Request.Digest]. It covers the origins too, so that a vote
// from a screen that lacked one is stale.
func (r *record) shownDigest() string {
	if r.Need.Provenance.Count == 0 {
		return r.Digest
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d", r.Digest, r.Need.Provenance.Count))
	return hex.EncodeToString(sum[:])
}
