package relay

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// maxRounds is how often a request is sent to an upstream that keeps asking
// questions. Clients stop at about the same number.
const maxRounds = 10

// Forward sends a request upstream and returns the answer. Its errors are those
// of [wire.Peer.Call].
//
// A modern upstream asks its questions in a result, which a legacy client would
// not understand. So they are put to that client as requests, and the upstream
// is sent the answers.
func (r *Relay) Forward(ctx context.Context, req *Request) (json.RawMessage, error) {
	defer r.progress.track(req.progress)()
	answer, err := r.upstream.Call(ctx, req.Method, req.Params)
	if req.Modern || !r.upstream.Modern {
		return answer, err
	}
	for round := 1; err == nil; round++ {
		result := wire.Parse(answer)
		if !AsksForInput(result) {
			return asLegacyResult(result), nil
		}
		if len(result.Object("inputRequests")) == 0 && !result.Has("requestState") {
			// A retry would be the very same request, which only the client may choose to send.
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the server is busy; try again later"}
		}
		if round == maxRounds {
			return nil, unanswered(fmt.Sprintf("it still had questions after %d rounds", maxRounds))
		}
		retry := maps.Clone(req.Params)
		retry["requestState"] = result["requestState"]
		retry["inputResponses"], err = r.askLegacyClient(ctx, result.Object("inputRequests"))
		if err != nil {
			return nil, unanswered(err.Error())
		}
		answer, err = r.upstream.Call(ctx, req.Method, retry)
	}
	return nil, err
}

// AsksForInput reports whether a modern result is a question, and not the end of its request.
func AsksForInput(result wire.Object) bool { return result.Text("resultType") == "input_required" }

// unanswered ends a request whose last answer from the upstream was a question.
// Nothing is in flight then, so it counts as the upstream's own error.
func unanswered(why string) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the server asked for input and did not get it: " + why}
}

// askLegacyClient returns the client's answers by their questions' keys, or nil if there are none.
func (r *Relay) askLegacyClient(ctx context.Context, requests wire.Object) (json.RawMessage, error) {
	if len(requests) == 0 {
		return nil, nil
	}
	responses := wire.Object{}
	for _, key := range slices.Sorted(maps.Keys(requests)) {
		question := requests.Object(key)
		method := question.Text("method")
		if session := r.Session(); session == nil || !session.Capabilities.Has(capabilityFor[method]) {
			return nil, fmt.Errorf("the client does not support %.100q", method)
		}
		params := question.Object("params")
		if params.Text("mode") == "url" {
			params.Default("elicitationId", rand.Text()) // Only the legacy era requires it.
		}
		response, err := r.AskClient(ctx, method, params.JSON())
		if err != nil {
			return nil, err
		}
		responses[key] = response
	}
	return responses.JSON(), nil
}

// capabilityFor holds the questions that both eras have, with the capability that each needs.
var capabilityFor = map[string]string{
	"elicitation/create":     "elicitation",
	"sampling/createMessage": "sampling",
	methodRoots:              "roots",
}

// AskClient sends a legacy client a request.
func (r *Relay) AskClient(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	return r.client.Call(ctx, method, params)
}
