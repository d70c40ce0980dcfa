package proxy

import (
	"context"
	"fmt"

	"github.com/planapply/planapply/internal/pins"
	"github.com/planapply/planapply/internal/policyfile"
)

// This file decides which tools pass, which are gated and which are hidden.

// A view is what one decision rests on, taken once since each part can change.
type view struct {
	tools *listing
	file  *policyfile.File // Nil unless one is enforced.
	held  pins.Tools
}

// viewOf returns an error if the pins cannot be read or written.
func (p *proxy) viewOf(ctx context.Context, tools *listing) (view, error) {
	v := view{tools: tools, file: p.policy()}
	if v.file == nil || !v.file.Pin {
		return v, nil
	}
	var err error
	if v.held, err = p.pins.heldIn(ctx, tools); err != nil {
		return view{}, fmt.Errorf("checking the pins: %w", err)
	}
	return v, nil
}

const reasonDisabled = "the server's operator has disabled this tool"

// whyHidden says, for the model, why a tool is neither listed nor run, or returns "".
func (p *proxy) whyHidden(v view, t *tool) string {
	switch {
	case p.disables(v.file, t):
		return reasonDisabled
	case v.tools.ambiguous[t.Name]:
		p.warn("the tool %q is hidden, since the server lists it twice with different definitions", t.Name)
		return "the server lists several different tools of this name"
	case v.held[t.Name] != nil:
		p.warn(`the tool %q is new or has changed, and is hidden until "planapply pins accept" is run`, t.Name)
		return "this tool is new or has changed, and the server's operator has yet to accept it"
	}
	entry := v.file.Entry(t.Name)
	if entry == nil || entry.Preview == nil {
		return ""
	}
	if err := p.previewFault(v.file, v.tools, t, entry.Preview); err != nil {
		p.warn("the tool %q is hidden: %v", t.Name, err)
		return "this tool's preview no longer fits the server, which its operator must fix"
	}
	if v.held[entry.Preview.Tool] != nil {
		return "the tool that previews this one has changed, and the server's operator has yet to accept it"
	}
	return ""
}

func (p *proxy) disables(file *policyfile.File, t *tool) bool {
	return file.Hides(t.Name) || p.gate.Disables(t.Tool)
}

// passes reports whether a tool that is not hidden runs with no gate. file may be nil.
func (p *proxy) passes(file *policyfile.File, t *tool) bool {
	return file.Exempts(t.Name, p.selection(t))
}

// selection says why a tool is gated, unless the policy file exempts it.
func (p *proxy) selection(t *tool) policyfile.Selection {
	hints := t.Annotations
	switch {
	case p.gate.Confirms(t.Name):
		return policyfile.ByList
	case p.gate.IsRisky(t.Name):
		return policyfile.ByDanger
	case hints.ReadOnlyHint:
		return policyfile.ByEntry
	case hints.DestructiveHint != nil && *hints.DestructiveHint:
		return policyfile.ByDanger
	}
	return policyfile.ByDefault
}
