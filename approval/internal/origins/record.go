package origins

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/identifier"
	"github.com/planapply/planapply/internal/originlog"
)

// lossTimeout bounds the second write that a failed one leads to.
const lossTimeout = time.Second

// Record remembers a result, in at most one write unless that fails. After an
// error the result counts as lost: here at once, and for other replicas as soon
// as [Book.WriteLosses] gets through.
func (b *Book) Record(ctx context.Context, r originlog.Result) error {
	caller := kv.CallerScope(r.Tenant, r.Caller)
	h := newHasher(b.secrets[0], caller)
	sent := map[string]bool{}
	marker := identifier.NewMarker(func(key string) bool {
		sent[key] = true
		return true
	})
	eachField(r.Sent, nil, func(f identifier.Field) { marker.Read(f.Text) })

	var sets []*set
	for _, reading := range r.Readings {
		about := header{Secret: h.id, Observed: reading.Observed, At: b.space.Now(), Window: reading.Window}
		var s *set
		if reading.Trusted {
			s = vouchedIn(r.Texts, sent, h, about)
		} else {
			about.Source = r.Source
			s = untrustedIn(r.Texts, reading.Except, sent, h, about)
		}
		if s.size() > 0 || s.Kind == lost {
			sets = append(sets, s)
		}
	}
	if len(sets) == 0 {
		return nil
	}

	writeCtx, cancel := kv.Detach(ctx)
	defer cancel()
	err := b.add(writeCtx, caller, sets)
	if err != nil {
		b.lose(ctx, caller, sets)
	}
	return err
}

// lose stands in for sets that may not have been written. Losing what clears a
// value needs nothing, since that can only raise.
func (b *Book) lose(ctx context.Context, caller string, sets []*set) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lossTimeout)
	defer cancel()
	for _, s := range sets {
		if s.Kind != cleared {
			l := loss{caller: caller, observed: s.Observed}
			b.rememberLoss(l, s.Until)
			_ = b.writeLoss(ctx, l, s.Until) // WriteLosses tries again.
		}
	}
}

// Approve clears values for one action of a caller. keys are from [Finding.Key].
func (b *Book) Approve(ctx context.Context, caller, action string, keys []string, window time.Duration) error {
	h := newHasher(b.secrets[0], caller)
	var hashes []uint64
	for _, key := range keys {
		hashes = append(hashes, h.sum(key))
	}
	about := header{Kind: cleared, Secret: h.id, Action: action, At: b.space.Now(), Window: window}
	return b.add(ctx, caller, []*set{newSet(about, hashes)})
}

// untrustedIn returns the marks of texts that the caller had not sent, or a loss
// if they are too many.
func untrustedIn(texts, except []string, sent map[string]bool, h *hasher, about header) *set {
	var hashes []uint64
	marker := identifier.NewMarker(func(key string) bool {
		if !sent[key] {
			hashes = append(hashes, h.sum(key))
		}
		if len(hashes) > 2*maxHashes {
			slices.Sort(hashes)
			hashes = slices.Compact(hashes)
			return len(hashes) <= maxHashes
		}
		return true
	})
	eachNewField(texts, except, marker.Read)
	about.Kind = untrusted
	s := newSet(about, hashes)
	if s.size() > maxHashes {
		return lostSet(s.Until, s.Observed)
	}
	return s
}

// maxRemembered bounds the memory that [eachNewField] takes.
const maxRemembered = 20_000

// eachNewField yields the fields of texts that may hold an identifier, less those
// that an earlier text had. A result often says the same twice, as text and as
// structured content, laid out differently or with one as a field of the other.
func eachNewField(texts, except []string, yield func(field string)) {
	seen := map[string]bool{}
	for i, text := range texts {
		isLast := i == len(texts)-1
		eachField(text, except, func(f identifier.Field) {
			if f.IsTime || seen[f.Text] {
				return
			}
			yield(f.Text)
			if !isLast && len(seen) < maxRemembered {
				seen[f.Text] = true
			}
		})
		if !isLast {
			seen[text] = true
		}
	}
}

// eachField yields the fields of text if it is JSON, and otherwise all of it.
func eachField(text string, except []string, yield func(identifier.Field)) {
	if !mayBeJSON(text) || !identifier.Fields(text, except, yield) {
		yield(identifier.Field{Text: text})
	}
}

func mayBeJSON(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && strings.Contains(`{["`, text[:1])
}

// vouchedIn returns the values that are whole fields of texts, less any that the
// tool may only have echoed.
func vouchedIn(texts []string, sent map[string]bool, h *hasher, about header) *set {
	var hashes []uint64
	vouch := func(f identifier.Field) {
		if f.IsName || len(hashes) >= maxHashes {
			return
		}
		id, whole := identifier.Whole(f.Text)
		if !whole || slices.ContainsFunc(id.Echoes(), func(key string) bool { return sent[key] }) {
			return
		}
		for _, key := range id.Names() {
			hashes = append(hashes, h.sum(key))
		}
	}
	for _, text := range texts {
		before := len(hashes)
		if !mayBeJSON(text) || !identifier.Fields(text, nil, vouch) {
			hashes = hashes[:before] // Those were not fields after all.
			vouch(identifier.Field{Text: text})
		}
	}
	about.Kind = cleared
	return newSet(about, hashes[:min(len(hashes), maxHashes)])
}
