package ask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/ticket"
)

const (
	// DefaultTimeout ends a legacy wait before the 60 s after which common
	// clients abandon the call.
	DefaultTimeout = 50 * time.Second
	// DefaultLifetime is how long a modern client has to come back.
	DefaultLifetime = 10 * time.Minute

	// inputKey names our entry in InputRequests and InputResponses.
	inputKey = "planapply"
)

// A Call is one round of one tool call. Request and Keys are required.
type Call struct {
	Request *mcp.CallToolRequest
	Keys    *ticket.Ring

	// A state opens only where all four are what they were when it was sealed.
	Audience, Tenant, Principal string
	Subject                     string // anything else that is known in every round

	Ledger   ticket.Ledger    // if set, Resume spends the state in it
	Timeout  time.Duration    // of a legacy wait; zero means DefaultTimeout
	Lifetime time.Duration    // of a state; zero means DefaultLifetime
	Now      func() time.Time // for expiry and Answer.Took; nil means time.Now
}

func (c Call) now() time.Time {
	if c.Now != nil {
		return c.Now()
	}
	return time.Now()
}

// Ask puts q to the client. For a modern client it returns a result to send
// back as it is, with payload sealed inside, and a zero Answer. Otherwise the
// result is nil and the Answer is final. An error means that q or c is wrong and
// nothing was asked; the client's failings are Answers, never errors.
func (c Call) Ask(ctx context.Context, q Question, payload []byte) (Answer, *mcp.CallToolResult, error) {
	if err := q.Check(); err != nil {
		return Answer{}, nil, err
	}
	client := ClientOf(c.Request)
	if q.URL == "" && !client.Forms || q.URL != "" && !client.URLs {
		return Answer{Outcome: Unsupported}, nil, nil
	}
	if !client.Modern {
		return c.wait(ctx, q), nil, nil
	}
	sealed, err := c.seal(state{Payload: payload, Rules: q.rules()})
	if err != nil {
		return Answer{}, nil, err
	}
	return Answer{}, &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{inputKey: q.params()}, RequestState: sealed}, nil
}

// wait asks a legacy client directly. go-sdk's own translation of InputRequests
// has no deadline, swallows errors, and does not reach middleware.
func (c Call) wait(ctx context.Context, q Question) Answer {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, DefaultTimeout))
	defer cancel()
	start := c.now()
	params := q.params()
	if q.URL != "" {
		params.ElicitationID = ticket.NewID().String() // The legacy protocol requires it, and the modern one has none.
	}
	res, err := c.Request.Session.Elicit(ctx, params)
	var a Answer
	if err = cmp.Or(ctx.Err(), err); err != nil { // an answer that races the deadline is late
		a.Cause = fmt.Errorf("asking the client: %w", err)
	} else {
		a = read(res, q.rules())
	}
	a.Took = c.now().Sub(start)
	return a
}

// A Round is what an earlier round of this call left for this one.
type Round struct {
	Payload []byte  // as given to Ask or Carry
	Answer  *Answer // the reply to Ask's question; nil after Carry

	innerState     string
	innerResponses mcp.InputResponseMap
}

// Resume opens the request's state. It returns nil and no error if there is
// none. [Stale] tells a state that does not count from a failing ledger.
func (c Call) Resume(ctx context.Context) (*Round, error) {
	params := c.Request.Params
	if params.RequestState == "" {
		return nil, nil
	}
	s, err := c.open(ctx, params.RequestState)
	if err != nil {
		return nil, err
	}
	round := &Round{Payload: s.Payload}
	if s.Inner == nil {
		a := read(params.InputResponses[inputKey], s.Rules)
		a.Took = max(0, c.now().Sub(time.UnixMilli(s.Sealed)))
		round.Answer = &a
		return round, nil
	}
	round.innerState = string(s.Inner.State)
	for _, key := range s.Inner.Keys {
		if response, ok := params.InputResponses[key]; ok {
			if round.innerResponses == nil {
				round.innerResponses = mcp.InputResponseMap{}
			}
			round.innerResponses[key] = response
		}
	}
	return round, nil
}

// Stale reports whether Resume's error means that the state is forged, another
// call's, expired or spent. Such a state permits nothing.
func Stale(err error) bool {
	return errors.Is(err, ticket.ErrInvalid) || errors.Is(err, ticket.ErrExpired) || errors.Is(err, ticket.ErrSpent)
}

// NeedsInput reports whether a handler's result asks for another round.
// The result's own method of that name is only right on the client's side.
func NeedsInput(res *mcp.CallToolResult) bool {
	return res != nil && (res.InputRequests != nil || res.RequestState != "")
}

// Carry returns a copy of a wrapped handler's result, which must need input,
// with the handler's state and payload sealed in its place. Together they may
// take about 750 KiB.
func (c Call) Carry(res *mcp.CallToolResult, payload []byte) (*mcp.CallToolResult, error) {
	if !NeedsInput(res) {
		return nil, errors.New("the result to carry asks for no input")
	}
	sealed, err := c.seal(state{Payload: payload, Inner: &inner{
		State: []byte(res.RequestState),
		Keys:  slices.Sorted(maps.Keys(res.InputRequests)),
	}})
	if err != nil {
		return nil, err
	}
	out := *res
	out.RequestState = sealed
	return &out, nil
}

// Inner returns a copy of the request for a wrapped handler, holding only the
// state and responses that are the handler's own. With a nil round, or one that
// answers Ask, that is none.
func (c Call) Inner(round *Round) *mcp.CallToolRequest {
	req, params := *c.Request, *c.Request.Params
	params.RequestState, params.InputResponses = "", nil
	if round != nil {
		params.RequestState, params.InputResponses = round.innerState, round.innerResponses
	}
	req.Params = &params
	return &req
}
