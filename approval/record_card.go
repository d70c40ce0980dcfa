package approval

import (
	"bytes"
	"strings"

	"github.com/planapply/planapply/approval/internal/kv"
)

// A card is the value of a pending request's entries in the listings. It has three
// lines: the state, the fingerprint of the tenant, and the text that is searched.
// With it an inbox is counted and searched without loading a record. It holds only
// what never changes, and goes when the request stops being pending.

// batchCard takes the place of the state in a batch's card, which cannot settle a
// search: that looks at the items too.
const batchCard = "batch"

func (r *record) card() []byte {
	kind := string(r.State)
	if r.isBatch() {
		kind = batchCard
	}
	return []byte(kind + "\n" + kv.Fingerprint(r.Caller.Tenant) + "\n" + r.searchText())
}

// searchText is taken from the request as it is shown, so that no search can
// confirm a guess at something masked.
func (r *record) searchText() string {
	shown := (&record{facts: r.facts}).request("")
	return strings.ToLower(shown.Summary + " " + shown.Resource + " " + shown.Principal.ID)
}

// searchWords are the words of a [Filter.Search], in lower case.
type searchWords [][]byte

func splitSearch(search string) searchWords { return bytes.Fields([]byte(strings.ToLower(search))) }

func (words searchWords) allIn(text []byte) bool {
	for _, word := range words {
		if !bytes.Contains(text, word) {
			return false
		}
	}
	return true
}

// A cardVerdict is what an entry of a listing tells of its request.
type cardVerdict int

const (
	cardSilent cardVerdict = iota // It is no card: the request is not pending, or format 1 listed it.
	cardOfOtherTenant
	cardDiffers
	cardMatches
)

// readCard compares an entry's value with a tenant's fingerprint, unless that
// is empty, and with a search.
func readCard(value []byte, tenant string, words searchWords) cardVerdict {
	kind, rest, _ := bytes.Cut(value, newline)
	owner, text, isCard := bytes.Cut(rest, newline)
	switch {
	case !isCard:
		return cardSilent
	case tenant != "" && string(owner) != tenant:
		return cardOfOtherTenant
	case string(kind) == batchCard && len(words) > 0:
		return cardSilent
	case !words.allIn(text):
		return cardDiffers
	}
	return cardMatches
}
