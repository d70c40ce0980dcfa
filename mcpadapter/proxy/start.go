package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/link"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/relay"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// The upstream is greeted in the client's name, since its tools can depend on
// the client. So a wrong URL or preview shows only once a client has spoken. A
// proxy that is started with none, as from a terminal, finds them by a rehearsal.

const (
	// clientPatience is how long a client has to speak before the proxy rehearses.
	clientPatience = time.Second
	// checkPatience bounds a check that nobody may be waiting for, or that
	// keeps the client waiting. Every call repeats the check in any case.
	checkPatience = 10 * time.Second
)

func hasPreviews(file *policyfile.File) bool {
	return file != nil && slices.ContainsFunc(file.Entries, func(e *policyfile.Entry) bool { return e.Preview != nil })
}

// Open implements [relay.Gatekeeper].
func (p keeper) Open(ctx context.Context, upstream link.Greeting) error {
	_, p.catalog.declared = upstream.Capability("tools")
	if hasPreviews(p.policy()) {
		ctx, cancel := context.WithTimeout(ctx, checkPatience)
		defer cancel()
		tools, err := p.refresh(ctx, nil)
		if err != nil {
			p.warn("the previews could not be checked at start: %v", err)
		} else if err := p.checkPreviews(tools); err != nil {
			return err
		}
	}
	p.watch(ctx)
	return nil
}

// checkPreviews returns an error for each preview that does not fit its tool.
func (p *proxy) checkPreviews(tools *listing) error {
	file := p.policy()
	var faults []error
	for _, t := range tools.inOrder {
		if entry := file.Entry(t.Name); entry != nil && !p.disables(file, t) {
			faults = append(faults, p.previewFault(file, tools, t, entry.Preview))
		}
	}
	return errors.Join(faults...)
}

// rehearseUnlessClientSpeaks reports whether there is still a client to serve.
func (p *proxy) rehearseUnlessClientSpeaks(ctx context.Context, source link.Source) (proceed bool, err error) {
	select {
	case <-p.relay.Spoke():
		return true, nil
	case <-ctx.Done():
		return false, nil
	case <-time.After(clientPatience):
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-p.relay.Left():
			time.AfterFunc(checkPatience, cancel)
		case <-ctx.Done():
		}
	}()
	if err := p.rehearse(ctx, source); err != nil && ctx.Err() == nil {
		return false, err
	}
	select {
	case <-p.relay.Spoke():
		return ctx.Err() == nil, nil
	case <-p.relay.Left():
		return false, nil
	default:
		return ctx.Err() == nil, nil
	}
}

// rehearse connects as a client that can do everything, checks the previews and leaves.
func (p *proxy) rehearse(ctx context.Context, source link.Source) error {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	upstream, err := link.Start(ctx, source, nobody{})
	if err != nil {
		return fmt.Errorf("cannot start the server: %w", err)
	}
	defer upstream.Close()
	everything := wire.Parse(json.RawMessage(`{"elicitation":{"form":{},"url":{}},"sampling":{},"roots":{}}`))
	if err := relay.Greet(ctx, upstream, link.Client{Version: link.LegacyVersion, Capabilities: everything}); err != nil {
		return err
	}
	if !hasPreviews(p.policy()) {
		return nil
	}
	tools, err := readListing(func(params wire.Object) (json.RawMessage, error) { return upstream.Call(ctx, methodList, params) })
	if err != nil {
		return fmt.Errorf("cannot list the server's tools: %w", err)
	}
	return p.checkPreviews(tools)
}

// nobody is the client of a rehearsal.
type nobody struct{}

// Serve implements [wire.Handler].
func (nobody) Serve(_ context.Context, req *jsonrpc.Request) (json.RawMessage, error) {
	switch req.Method {
	case "ping":
		return json.RawMessage(`{}`), nil
	case "roots/list":
		return json.RawMessage(`{"roots":[]}`), nil
	}
	return nil, errors.New("no client is connected yet")
}

// Notice implements [wire.Handler].
func (nobody) Notice(context.Context, string, json.RawMessage) {}
