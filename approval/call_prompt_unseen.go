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
	guessed := b.notes.GuessedCount > 0
	if guessed {
		const named = 3
		lines.add("Hidden on a guess that it is secret: %s.", b.notes.nameGuessed(named))
	}
	if !whole || guessed {
		c.addWhereToLook(lines, r, whole, guessed)
	}
}

func (c *call) addWhereToLook(lines *promptLines, r *record, whole, guessed bool) {
	// No other process can open a memory store, so the command is of no use there.
	if _, inMemory := c.g.space.Store.(*store.Memory); inMemory && c.opts.ReviewURL == "" {
		lines.add("This server names no place to see the rest of request %s. If it could matter, reject.", r.ID)
		return
	}
	if !whole {
		lines.add("Read all of it %s", c.where("show", r.ID))
	}
	if guessed {
		lines.add("A reviewer can reveal what is hidden %s", c.where("reveal", r.ID))
	}
}

// where ends a sentence with the request's page, or else with a subcommand.
func (c *call) where(subcommand, id string) string {
	if c.opts.ReviewURL != "" {
		return fmt.Sprintf("at %s/requests/%s", strings.TrimRight(c.opts.ReviewURL, "/"), id)
	}
	return fmt.Sprintf("with `planapply %s %s`.", subcommand, id)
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
