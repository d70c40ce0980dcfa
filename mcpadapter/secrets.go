package mcpadapter

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/redact"
	"github.com/planapply/planapply/internal/safetext"
)

// The engine masks the secrets of a call that reaches it. This file does so for
// one that the adapter refuses first, since the reason may quote the arguments.

// secretFields say which of a tool's arguments are declared secret.
type secretFields struct {
	typ   reflect.Type // May be nil.
	names []string
}

func secretsOf[In any](names []string) secretFields {
	return secretFields{typ: reflect.TypeFor[In](), names: names}
}

// sentSecrets finds the secrets in the arguments as the client sent them.
func (x *exchange) sentSecrets() redact.Found {
	sent := x.req.Params.Arguments
	limits := x.adapter.engine.Limits
	if len(sent) > limits.ArgumentBytes || exactjson.Depth(sent) > limits.Depth {
		return redact.Found{} // They are refused unread, so nothing quotes them.
	}
	names := x.secrets.names
	if entry := x.adapter.policyFile().Entry(x.action); entry != nil {
		names = slices.Concat(names, entry.Secrets)
	}
	return redact.Find(sent, x.secrets.typ, names...)
}

func (x *exchange) withoutSecrets(text string) string {
	return redact.Sentence(redact.EchoesOf(x.sentSecrets()).Mask(text))
}

// hookFault logs the failure of user code that was given the arguments.
func (x *exchange) hookFault(ctx context.Context, what string, err error) {
	x.adapter.fault(ctx, what, x.action, errors.New(x.withoutSecrets(err.Error())))
}

// refuseUndecodable passes on the error of a type's own decoder. That may quote
// just a piece of a secret, which no search would find. So where the call has
// one, only its sender gets the text.
func (x *exchange) refuseUndecodable(ctx context.Context, err error) *approval.Error {
	if !x.sentSecrets().HasSecrets() {
		return x.refuse(ctx, approval.ErrInvalidArguments, err.Error())
	}
	const maxText = 2000
	refusal := x.refuse(ctx, approval.ErrInvalidArguments, "the arguments could not be decoded")
	refusal.Message += ": " + safetext.Line(x.withoutSecrets(err.Error()), maxText)
	return refusal
}
