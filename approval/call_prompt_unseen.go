package approval

import (
	"fmt"
	"strings"

	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/safetext"
)

// This file words what a prompt does not show, and where a person can see it.

// addUnseen follows the values and the preview. whole reports that those lines
// leave nothing out.
func (c *call) addUnseen(lines *promptLines, r *record, whole bool) {
	b := r.body
	if b.brief != nil {
		lines.add("This is the server's short view of a plan of %d bytes.", len(b.shownEffect))
		whole = false
	}
	if b.showsDetails() {
		lines.add("This is the server's description. It keeps the exact effect to itself.")
	}
	if !whole {
		lines.add("%s", c.whereTo("Read all of it", "show", r.ID))
	}
	if b.notes.GuessedCount > 0 {
		const named = 3
		lines.add("Hidden on a guess that it is secret: %s.", b.notes.nameGuessed(named))
		lines.add("%s", c.whereTo("A reviewer can reveal it", "reveal", r.ID))
	}
}

// whereTo ends a sentence with the page or the subcommand that does something,
// or says that there is neither.
func (c *call) whereTo(do, subcommand, id string) string {
	if c.opts.ReviewURL != "" {
		return fmt.Sprintf("%s at %s/requests/%s", do, strings.TrimRight(c.opts.ReviewURL, "/"), id)
	}
	if _, inMemory := c.g.space.Store.(*store.Memory); inMemory { // No other process can open it.
		return fmt.Sprintf("This server names no place to see the rest of request %s. If it could matter, reject.", id)
	}
	return fmt.Sprintf("%s with `planapply %s %s`.", do, subcommand, id)
}

// nameGuessed lists some of the paths at which a guess hid something, and counts the others.
func (n *bodyNotes) nameGuessed(most int) string {
	const pathWidth = 80
	var names []string
	for _, path := range n.Guessed[:min(most, len(n.Guessed))] {
		names = append(names, safetext.Line(path, pathWidth))
	}
	text := strings.Join(names, ", ")
	if others := n.GuessedCount - len(names); others > 0 {
		text += fmt.Sprintf(" and %d more", others)
	}
	return text
}
