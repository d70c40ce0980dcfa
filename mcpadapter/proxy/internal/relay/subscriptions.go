package relay

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/mcpadapter/proxy/internal/link"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// A legacy client hears of every change, and a modern one only of those that
// it listens for. The proxy always listens for the upstream's lists, since it
// must know of a changed tool whether or not its client asks.

const (
	methodToolsChanged     = "notifications/tools/list_changed"
	methodPromptsChanged   = "notifications/prompts/list_changed"
	methodResourcesChanged = "notifications/resources/list_changed"
	methodResourceUpdated  = "notifications/resources/updated"
)

// subscriptions are a modern client's listeners, and the resources that the proxy watches upstream.
type subscriptions struct {
	mu        sync.Mutex
	listeners []*listener

	// watching is held across calls of the upstream, so a notification must not wait for it.
	watching sync.Mutex
	watches  map[string]*watch
}

// A listener is one open subscriptions/listen.
type listener struct {
	id     json.RawMessage
	wanted mcp.NotificationSubscriptions
	end    context.CancelFunc
}

// sessionWatcher stands for a legacy client among a resource's watchers.
var sessionWatcher = &listener{}

// A watch is the proxy's one subscription to a resource.
type watch struct {
	watchers map[*listener]bool
	stop     func()
}

func (l *listener) wants(method string, params wire.Object) bool {
	switch method {
	case methodToolsChanged:
		return l.wanted.ToolsListChanged
	case methodPromptsChanged:
		return l.wanted.PromptsListChanged
	case methodResourcesChanged:
		return l.wanted.ResourcesListChanged
	}
	updated := params.Text("uri")
	return slices.ContainsFunc(l.wanted.ResourceSubscriptions, func(uri string) bool {
		return updated == uri || strings.HasPrefix(updated, strings.TrimSuffix(uri, "/")+"/") // An update may name a part.
	})
}

// AnnounceTools tells the client that its list of tools has changed.
func (r *Relay) AnnounceTools() { r.announce(methodToolsChanged, nil) }

// announce tells the client of a change, if it wants to know.
func (r *Relay) announce(method string, data json.RawMessage) {
	params := wire.Parse(data)
	meta := params.Object("_meta")
	delete(meta, mcp.MetaKeySubscriptionID) // That one is the proxy's.
	if r.Session() != nil {
		params.SetMeta(meta)
		r.backlog.send(func() { r.client.Notify(r.life, method, params.JSON()) })
		return
	}
	r.subscriptions.mu.Lock()
	defer r.subscriptions.mu.Unlock()
	for _, l := range r.subscriptions.listeners {
		if l.wants(method, params) {
			meta[mcp.MetaKeySubscriptionID] = l.id
			params.SetMeta(meta)
			r.client.Notify(r.life, method, params.JSON())
		}
	}
}

// announces reports whether the upstream says when its list of one kind changes.
func announces(upstream *link.Link, kind string) bool {
	capability, _ := upstream.Capability(kind)
	return capability.Flag("listChanged")
}

// listenForLists has a modern upstream send what a legacy one sends unasked.
func (r *Relay) listenForLists(upstream *link.Link) {
	wanted := mcp.NotificationSubscriptions{
		ToolsListChanged:     announces(upstream, "tools"),
		PromptsListChanged:   announces(upstream, "prompts"),
		ResourcesListChanged: announces(upstream, "resources"),
	}
	var methods []string
	for method, listened := range map[string]bool{
		methodToolsChanged:     wanted.ToolsListChanged,
		methodPromptsChanged:   wanted.PromptsListChanged,
		methodResourcesChanged: wanted.ResourcesListChanged,
	} {
		if listened {
			methods = append(methods, method)
		}
	}
	if methods == nil {
		return
	}
	// An upstream that refuses is like one that announces nothing.
	_ = upstream.Listen(r.life, wanted, func() {
		for _, method := range methods {
			fromUpstream{r}.Notice(r.life, method, nil)
		}
	})
}

// listen serves a modern client's subscription until either side ends it.
func (r *Relay) listen(ctx context.Context, req *Request) (json.RawMessage, error) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	l := &listener{id: wire.Encode(req.id.Raw()), end: end}
	if err := json.Unmarshal(req.Params["notifications"], &l.wanted); err != nil {
		return nil, InvalidParams("notifications must say what to listen for")
	}
	l.wanted.PromptsListChanged = l.wanted.PromptsListChanged && announces(r.upstream, "prompts")
	l.wanted.ResourcesListChanged = l.wanted.ResourcesListChanged && announces(r.upstream, "resources")
	if resources, _ := r.upstream.Capability("resources"); !resources.Flag("subscribe") {
		l.wanted.ResourceSubscriptions = nil
	}
	for _, uri := range l.wanted.ResourceSubscriptions {
		if err := r.watchResource(ctx, uri, l); err != nil {
			return nil, err
		}
		defer r.unwatchResource(uri, l)
	}

	meta := wire.Object{mcp.MetaKeySubscriptionID: l.id}.JSON()
	s := &r.subscriptions
	s.mu.Lock()
	s.listeners = append(s.listeners, l)
	r.client.Notify(ctx, link.MethodAcknowledged, wire.Object{"_meta": meta, "notifications": wire.Encode(l.wanted)}.JSON())
	s.mu.Unlock()

	select {
	case <-ctx.Done():
	case <-r.client.Ended():
	}
	s.mu.Lock()
	s.listeners = slices.DeleteFunc(s.listeners, func(other *listener) bool { return other == l })
	s.mu.Unlock()
	return wire.Object{"_meta": meta}.JSON(), nil
}

func (s *subscriptions) endAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.listeners {
		l.end()
	}
}

// watchResource subscribes to a resource upstream, unless another watcher has.
func (r *Relay) watchResource(ctx context.Context, uri string, watcher *listener) error {
	s := &r.subscriptions
	s.watching.Lock()
	defer s.watching.Unlock()
	if s.watches[uri] == nil {
		stop, err := r.subscribe(ctx, uri)
		if err != nil {
			return err
		}
		if s.watches == nil {
			s.watches = map[string]*watch{}
		}
		s.watches[uri] = &watch{watchers: map[*listener]bool{}, stop: stop}
	}
	s.watches[uri].watchers[watcher] = true
	return nil
}

func (r *Relay) unwatchResource(uri string, watcher *listener) {
	s := &r.subscriptions
	s.watching.Lock()
	defer s.watching.Unlock()
	w := s.watches[uri]
	if w == nil {
		return
	}
	delete(w.watchers, watcher)
	if len(w.watchers) == 0 {
		w.stop()
		delete(s.watches, uri)
	}
}

// subscribe subscribes to a resource in the upstream's era.
func (r *Relay) subscribe(ctx context.Context, uri string) (stop func(), err error) {
	params := wire.Object{"uri": wire.Encode(uri)}
	if !r.upstream.Modern {
		_, err := r.upstream.Call(ctx, "resources/subscribe", params)
		return func() {
			ctx, cancel := context.WithTimeout(r.life, answerPatience)
			defer cancel()
			_, _ = r.upstream.Call(ctx, "resources/unsubscribe", params) // Updates that nobody wants are dropped.
		}, err
	}
	if resources, _ := r.upstream.Capability("resources"); !resources.Flag("subscribe") {
		return nil, errors.New("the server does not support subscriptions to resources")
	}
	subscription, stop := context.WithCancel(r.life)
	wanted := mcp.NotificationSubscriptions{ResourceSubscriptions: []string{uri}}
	err = r.upstream.Listen(subscription, wanted, func() { r.announce(methodResourceUpdated, params.JSON()) })
	if err != nil {
		stop()
	}
	return stop, err
}
