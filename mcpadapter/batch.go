package mcpadapter

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/itemlist"
	"github.com/planapply/planapply/internal/schema"
)

// This file has the two tools of [PairOptions.Batch].

const batchSuffix = "_batch"

const (
	planBatchLesson = "Step 1 of 2, for up to %d calls of %s at once, with one approval for all. This changes nothing: " +
		"it returns the plans and one ticket, or names each item that is wrong. " +
		"If the plans are what the user wants, pass the ticket to %s within %s."
	applyBatchLesson = "Step 2 of 2. Runs the items that %s returned, each exactly as shown and at most once, and reports on each. " +
		"A person may be asked to approve; if the answer is \"pending\", the ticket stays valid while it waits. " +
		"Repeating a call is safe: it goes on where it stopped."
)

// A batchPair serves a pair's action for many items at once.
type batchPair[In, E, R any] struct {
	*pair[In, E, R]
	item      *schema.Schema
	applyName string
}

// addBatchTools adds the batch tools beside a pair's plan and apply tools, whose
// arguments have the schema item.
func addBatchTools[In, E, R any](a *Adapter, p *pair[In, E, R], action approval.Action[In, E, R], plan, apply *mcp.Tool, item *schema.Schema) error {
	planName := plan.Name + batchSuffix
	applyName := apply.Name + batchSuffix
	if err := a.checkBudgets(action.Name, planName, applyName); err != nil {
		return err
	}
	lifetime := inWords(cmp.Or(action.TicketTTL, a.engine.TicketTTL))
	planBatch, err := newTool(batchToolFrom(plan), kindPlan, planName, action.Description,
		fmt.Sprintf(planBatchLesson, itemlist.Max, plan.Name, applyName, lifetime))
	if err != nil {
		return err
	}
	applyBatch, err := newTool(batchToolFrom(apply), kindApply, applyName, action.Description, fmt.Sprintf(applyBatchLesson, planName))
	if err != nil {
		return err
	}
	planBatch.InputSchema = listSchema(item.Input())
	planBatch.OutputSchema = schemaOf[planReply]().Output()
	ticketInput := schemaOf[applyBatchArguments]()
	if p.clientPrompt {
		ticketInput = schemaOf[promptedBatchArguments]()
	}
	applyBatch.InputSchema = ticketInput.Input()
	applyBatch.OutputSchema = schemaOf[batchReply]().Output()

	b := &batchPair[In, E, R]{pair: p, item: item, applyName: applyName}
	secrets := secretsOf[itemsOf[In]](action.Secrets)
	a.server.AddTool(planBatch, a.handlerWithSecrets(action.Name, secrets, schemaOf[planBatchArguments]().Open(), b.plan))
	a.server.AddTool(applyBatch, a.handler(action.Name, ticketInput.Open(), b.apply))
	return nil
}

// batchToolFrom returns what a batch tool takes over from its single one.
func batchToolFrom(single *mcp.Tool) *mcp.Tool {
	return &mcp.Tool{Meta: single.Meta, Annotations: single.Annotations, Icons: single.Icons}
}

// singleOf returns the name of the tool that t does many calls of, if it is a batch tool.
func singleOf(t *mcp.Tool) (string, bool) {
	name, hasSuffix := strings.CutSuffix(t.Name, batchSuffix)
	return name, hasSuffix && (kindOf(t) == kindPlan || kindOf(t) == kindApply)
}

// listSchema returns the schema of {items: [ITEM…]}.
func listSchema(item json.RawMessage) json.RawMessage {
	if !bytes.Contains(item, []byte(`"$id":`)) {
		// A hand-written schema's references start at its root, which moves.
		const newRoot = `"$ref":"#/properties/items/items`
		item = []byte(strings.NewReplacer(`"$ref":"#/`, newRoot+`/`, `"$ref":"#"`, newRoot+`"`).Replace(string(item)))
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{"items":{"type":"array","description":"The arguments of each call, in order.",`+
		`"minItems":1,"maxItems":%d,"items":%s}},"required":["items"],"additionalProperties":false}`, itemlist.Max, item)
}

// planBatchArguments leave the items unchecked, so that [batchPair.decodeItems]
// can name every one that is wrong.
type planBatchArguments = itemsOf[json.RawMessage]

type itemsOf[T any] struct {
	Items []T `json:"items"`
}

type applyBatchArguments struct {
	Ticket  string `json:"ticket" jsonschema:"The batch's ticket, copied exactly."`
	Summary string `json:"summary,omitempty" jsonschema:"The batch's summary, copied exactly, so that the user sees what this call does."`
}

// promptedBatchArguments are [applyBatchArguments] with the summary required.
type promptedBatchArguments struct {
	Ticket  string `json:"ticket" jsonschema:"The batch's ticket, copied exactly."`
	Summary string `json:"summary" jsonschema:"The batch's summary, copied exactly. The user approves this sentence."`
}

func (b *batchPair[In, E, R]) plan(ctx context.Context, x *exchange, args []byte) (*mcp.CallToolResult, error) {
	in, err := decode[planBatchArguments](ctx, x, args)
	if err != nil {
		return nil, err
	}
	items, err := b.decodeItems(ctx, x, in.Items)
	if err != nil {
		return nil, err
	}
	plan, err := b.op.PlanBatch(ctx, x.who, items, &x.opts)
	if err != nil {
		return nil, err
	}
	reply := newPlanReply(x.adapter, plan, b.applyName)
	if plan.SameAs != nil && plan.SameAs.RequestID == plan.RequestID {
		// A batch waits while its items run, so the usual "has not run" could be false.
		reply.Next = plan.Warning + " To go on, call " + b.applyName + " with this ticket and summary before expires_at; that runs nothing twice."
	}
	return success(reply)
}

func (b *batchPair[In, E, R]) decodeItems(ctx context.Context, x *exchange, raw []json.RawMessage) ([]In, error) {
	if len(raw) > itemlist.Max {
		return nil, x.refuse(ctx, approval.ErrInvalidArguments, fmt.Sprintf("a batch has 1 to %d items, not %d", itemlist.Max, len(raw)))
	}
	items := make([]In, len(raw))
	var problems itemlist.Problems
	for i := range raw {
		args, err := accept(raw[i], b.item, x.adapter.engine.Limits)
		if err == nil {
			err = contain(func() error { return exactjson.Unmarshal(args, &items[i]) })
		}
		switch {
		case errors.Is(err, errPanic):
			x.hookFault(ctx, "decoding the arguments failed", err)
			problems.Add(i, "the server could not read it")
		case err != nil:
			problems.Add(i, err.Error())
		}
	}
	if text := problems.String(); text != "" {
		// Only the sender gets the problems, since a decoder's may quote a piece of a secret.
		e := x.refuse(ctx, approval.ErrInvalidArguments, "some items are not valid, so none was planned")
		e.Message += ". " + x.withoutSecrets(text)
		return nil, e
	}
	return items, nil
}

type batchReply struct {
	RequestID  string      `json:"request_id"`
	Items      []itemReply `json:"items"`
	Applied    int         `json:"applied"`
	NotApplied int         `json:"not_applied"`
	Comments   []comment   `json:"comments,omitempty"`
	Next       string      `json:"next"`
}

type itemReply struct {
	RequestID string          `json:"request_id"`
	Code      string          `json:"code"`
	Result    json.RawMessage `json:"result,omitempty"`
	// Message is what a single apply would have said of an item that is not applied.
	Message string `json:"message,omitempty"`
}

func (r *batchReply) shorten() {
	for i, item := range r.Items {
		if len(item.Result) > keptBytes {
			r.Items[i].Message = fmt.Sprintf("Its result is %d bytes, which is too large to send with the others.", len(item.Result))
			r.Items[i].Result = nil
		}
	}
}

func (b *batchPair[In, E, R]) apply(ctx context.Context, x *exchange, args []byte) (*mcp.CallToolResult, error) {
	in, err := decode[applyBatchArguments](ctx, x, args)
	if err != nil {
		return nil, err
	}
	x.opts.Summary = in.Summary
	x.opts.ClientPrompt = b.clientPrompt
	res, err := drive(ctx, x, func(ctx context.Context) (approval.BatchResult[R], error) {
		return b.op.ApplyBatch(ctx, x.who, unquote(in.Ticket), &x.opts)
	})
	for _, item := range res.Items {
		recordResult(ctx, x, item.Result, item.Err)
	}
	if err != nil {
		return nil, err
	}
	return success(newBatchReply(res))
}

func newBatchReply[R any](res approval.BatchResult[R]) *batchReply {
	reply := &batchReply{RequestID: res.RequestID, Comments: commentsOf(res.Votes)}
	unfinished := false
	unknown := false
	for _, item := range res.Items {
		line := itemReply{RequestID: item.RequestID, Code: "applied", Result: item.JSON}
		if e, ok := errors.AsType[*approval.Error](item.Err); ok && e.Code != approval.ErrAlreadyApplied {
			line.Code = string(e.Code)
			line.Message = e.Error()
			reply.NotApplied++
			unfinished = unfinished || e.Code == approval.ErrNotStarted || e.Code == approval.ErrRunning
			unknown = unknown || e.Code == approval.ErrUnknown
		} else {
			reply.Applied++
		}
		reply.Items = append(reply.Items, line)
	}
	switch {
	case unfinished:
		reply.Next = "It is not finished. Repeat this same call to go on; that runs nothing twice."
	case unknown:
		reply.Next = "An unknown item may have been applied. Tell the user how each item stands, and follow its message. " +
			"Do not plan the applied or unknown ones again."
	case reply.NotApplied > 0:
		reply.Next = "Tell the user which items were not applied, and follow each one's message. Do not plan the applied ones again."
	default:
		reply.Next = "Every item is applied. Do not plan them again."
	}
	return reply
}
