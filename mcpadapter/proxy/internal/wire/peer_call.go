package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// cancelTimeout bounds the sending of a cancellation, which nobody waits for.
const cancelTimeout = 5 * time.Second

// ErrNotSent marks the error of a request that certainly never left.
var ErrNotSent = errors.New("nothing was sent")

// NewID returns an id that no other request to this peer has.
func (p *Peer) NewID() jsonrpc.ID {
	id, _ := jsonrpc.MakeID(float64(p.lastID.Add(1))) // A float64 is always an id.
	return id
}

// Call sends a request and waits for the answer, or cancels it when ctx ends.
// Only an error that the peer itself answered with is a [*jsonrpc.Error]. After
// any other the peer may have acted on the request, unless it is [ErrNotSent].
func (p *Peer) Call(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	return p.Send(ctx, &jsonrpc.Request{ID: p.NewID(), Method: method, Params: params})
}

// Send is [Peer.Call] for a caller that needs to know the request's id.
func (p *Peer) Send(ctx context.Context, req *jsonrpc.Request) (json.RawMessage, error) {
	if err := errors.Join(p.Err(), ctx.Err()); err != nil {
		return nil, fmt.Errorf("%w: %s", ErrNotSent, err.Error())
	}
	answer := make(chan *jsonrpc.Response, 1)
	p.mu.Lock()
	p.waiting[req.ID] = answer
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		delete(p.waiting, req.ID)
		p.mu.Unlock()
	}()

	if err := p.conn.Write(ctx, req); err != nil && ctx.Err() == nil {
		return nil, err
	}
	select {
	case res := <-answer:
		return resultOf(res)
	case <-ctx.Done():
		go p.cancelRequest(ctx, req.ID)
		return nil, ctx.Err()
	case <-p.ended:
	}
	select {
	case res := <-answer: // It was the last thing read.
		return resultOf(res)
	default:
		return nil, fmt.Errorf("no answer came: %s", p.endError.Error())
	}
}

func resultOf(res *jsonrpc.Response) (json.RawMessage, error) {
	switch {
	case res.Error != nil:
		return nil, res.Error
	case len(res.Result) == 0:
		return nil, errors.New("the answer has neither a result nor an error")
	}
	return res.Result, nil
}

// cancelRequest tells the peer that ctx has ended, with the reason of whoever ended it.
func (p *Peer) cancelRequest(ctx context.Context, id jsonrpc.ID) {
	params := Object{"requestId": Encode(id.Raw())}
	if reason := context.Cause(ctx).Error(); reason != "" {
		params.Set("reason", reason)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer cancel()
	p.Notify(ctx, methodCancelled, params.JSON())
}

// Notify sends a notification. Its sender expects no reply, so a failure is
// not reported: the next request meets the same fault.
func (p *Peer) Notify(ctx context.Context, method string, params json.RawMessage) {
	_ = p.conn.Write(ctx, &jsonrpc.Request{Method: method, Params: params})
}
