package approval

import (
	"context"
	"encoding/base32"
	"errors"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/ticket"
)

// ignoreExpiry is a time at which no ticket has expired. The deadline that
// counts is the record's, which moves once the ticket is presented.
var ignoreExpiry = &ticket.OpenOptions{Now: time.Unix(1, 0)}

// apply opens a ticket and takes its request as far as it can go.
func (c *call) apply(ctx context.Context, sealed string) step {
	if err := c.admit(); err != nil {
		return refused(err)
	}
	id, err := ticket.PeekID(sealed)
	if err != nil {
		return refused(errInvalidTicket())
	}
	r, err := c.g.records.load(ctx, id.String())
	if errors.Is(err, ErrNotFound) {
		return refused(errInvalidTicket())
	}
	if err != nil {
		return refused(c.lookupFailed(ctx, err))
	}
	binding := c.g.ticketBinding(c.who, c.act.name, c.act.advisory, r.Digest)
	if _, err := c.g.ring.Open(sealed, binding, ignoreExpiry); err != nil || r.isBatch() != c.batch.expected {
		return refused(errInvalidTicket())
	}
	c.rec = r
	return c.drive(ctx)
}

// errInvalidTicket reads alike for every cause, so that it reveals no request.
func errInvalidTicket() *Error {
	return newCallError(ErrInvalidTicket, "this is not a ticket for this tool and caller, or its request is no longer kept")
}

// ticketBinding ties a ticket to this server, a caller, an action and a request's body.
func (g *Gate) ticketBinding(who Principal, tool string, advisory bool, digest string) ticket.Binding {
	return ticket.Binding{
		Purpose:   "planapply/apply/" + actionKind(advisory),
		Audience:  g.opts.Name,
		Tenant:    who.Tenant,
		Principal: who.ID,
		Tool:      tool,
		Arguments: []byte(digest),
	}
}

// A request's id is the text of its tickets' id.
var requestIDEncoding = base32.NewEncoding(kv.IDAlphabet).WithPadding(base32.NoPadding)

// sealTicket returns a ticket for r. All of a request's tickets are worth the same.
func (g *Gate) sealTicket(r *record) (string, error) {
	var id ticket.ID
	if _, err := requestIDEncoding.Decode(id[:], []byte(r.ID)); err != nil {
		return "", err
	}
	binding := g.ticketBinding(r.Caller, r.Tool, r.Advisory, r.Digest)
	return g.ring.Seal(binding, r.Expires.Time(), &ticket.SealOptions{ID: id})
}

// resume takes a request as far as it can go on behalf of its caller.
func (c *call) resume(ctx context.Context, id string) step {
	r, err := c.g.records.load(ctx, id)
	if err == nil && !c.act.planned(r) {
		err = errNoRequest()
	}
	if err != nil {
		return refused(c.lookupFailed(ctx, err).withoutEvent())
	}
	if r.isItem() {
		return refused(errIsItem(r).withRan(RanNo).withNext("Resume its batch."))
	}
	c.who = r.Caller
	c.rec = r
	c.resuming = true
	return c.admitAndDrive(ctx)
}

func (c *call) admitAndDrive(ctx context.Context) step {
	if err := c.admit(); err != nil {
		return refused(err)
	}
	return c.drive(ctx)
}
