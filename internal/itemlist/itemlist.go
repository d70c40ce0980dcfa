// Package itemlist names the items of a batch in messages, alike in the engine
// and in the adapter. Start at [Problems].
package itemlist

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/safetext"
)

// Max is the most items that a batch can have.
const Max = 500

// Name returns what a message calls the item at index i.
func Name(i int) string { return fmt.Sprintf("items[%d]", i) }

// Problems gathers what is wrong with items. Its text names every one of them,
// and stays short by saying each problem once.
type Problems struct {
	groups []group
}

type group struct {
	text  string
	items []string
}

const (
	maxGroups = 30
	maxText   = 300
)

// Add notes a problem of the item at index i.
func (p *Problems) Add(i int, text string) {
	text = safetext.Line(text, maxText)
	hasText := func(g group) bool { return g.text == text }
	if len(p.groups) >= maxGroups && !slices.ContainsFunc(p.groups, hasText) {
		text = "other problems, too many to list"
	}
	at := slices.IndexFunc(p.groups, hasText)
	if at < 0 {
		at = len(p.groups)
		p.groups = append(p.groups, group{text: text})
	}
	p.groups[at].items = append(p.groups[at].items, Name(i))
}

// String returns the problems as sentences, or "" if there are none.
func (p *Problems) String() string {
	var sentences []string
	for _, g := range p.groups {
		sentences = append(sentences, strings.Join(g.items, ", ")+": "+strings.TrimSuffix(g.text, ".")+".")
	}
	return strings.Join(sentences, " ")
}
