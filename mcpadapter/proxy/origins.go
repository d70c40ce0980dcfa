package proxy

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/mcpadapter/proxy/internal/relay"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// This file shows the gate the results that pass it by, for the policy file's
// origins. The gate sees those of gated calls by itself.

// taskMethods hand over the result of a call that was answered with a task.
var taskMethods = []string{"tasks/get", "tasks/result"}

// recordOrigins must return before the upstream's answer to req is passed on.
func (p *proxy) recordOrigins(ctx context.Context, req *relay.Request, result json.RawMessage, failure error) {
	read := p.readBy(req)
	if read == nil {
		return
	}
	var res mcp.Result
	switch {
	case failure != nil:
	case req.Method == methodRead:
		res = readResource(result)
	case req.Method == methodCall:
		p.followTask(read, result)
		res = readAnswer(result).typed
	default:
		res = readTask(result)
	}
	p.gate.RecordOrigins(ctx, read, res, failure)
}

// readBy returns the call or the read whose result req asks for, or nil if that is not tracked.
func (p *proxy) readBy(req *relay.Request) mcp.Request {
	// Parameters of the wrong type must not let a result pass unseen, so only those that count are read.
	known := wire.Object{"_meta": wire.Encode(req.Params.Object("_meta"))}
	var read mcp.Request
	var err error
	switch {
	case req.Method == methodCall && p.gate.TracksOrigins(req.Params.Text("name")):
		known["name"] = req.Params["name"]
		known["arguments"] = req.Params["arguments"]
		read, err = p.own.toolRequest(req.With(known))
	case req.Method == methodRead && p.gate.TracksOrigins(req.Params.Text("uri")):
		known["uri"] = req.Params["uri"]
		read, err = typedRequest[mcp.ReadResourceParams](p.own, req.With(known))
	case slices.Contains(taskMethods, req.Method):
		call, _ := p.tasks.Load(req.Params.Text("taskId"))
		read, _ = call.(mcp.Request)
	}
	if err != nil {
		p.log.Error("planapply: the origins of a result are not tracked", "error", err)
		return nil
	}
	return read
}

// followTask remembers which call a result began a task for, if it did. call may be nil.
func (p *proxy) followTask(call mcp.Request, result json.RawMessage) {
	if call == nil {
		return
	}
	written := wire.Parse(result)
	for _, task := range []wire.Object{written, written.Object("task")} {
		if id := task.Text("taskId"); id != "" {
			p.tasks.Store(id, call)
		}
	}
}

// readTask returns the tool's result in the answer to one of taskMethods.
func readTask(result json.RawMessage) mcp.Result {
	if written := wire.Parse(result); written.Has("result") {
		result = written["result"]
	}
	return readAnswer(result).typed
}

// readResource takes contents that go-sdk cannot decode for text.
func readResource(result json.RawMessage) mcp.Result {
	var typed mcp.ReadResourceResult
	if json.Unmarshal(result, &typed) != nil {
		typed.Contents = []*mcp.ResourceContents{{Text: string(result)}}
	}
	return &typed
}
