package proxy

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/internal/pins"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/relay"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

const (
	// maxListingAge is how long a tool goes on passing by a listing, if its
	// server announces no changes. A gated call always lists afresh.
	maxListingAge = time.Minute
	maxPages      = 10_000
)

// A tool is one of the upstream's.
type tool struct {
	// Tool has only what the gate reads: the name, the input schema and the hints.
	*mcp.Tool
	written   json.RawMessage // The whole definition, as the upstream wrote it.
	schema    json.RawMessage
	canonical json.RawMessage
}

func readTool(written json.RawMessage) *tool {
	definition := wire.Parse(written)
	hints := definition.Object("annotations")
	t := &tool{written: written, schema: definition["inputSchema"], canonical: pins.Canonical(written)}
	t.Tool = &mcp.Tool{
		Name:        definition.Text("name"),
		InputSchema: t.schema,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: hints.Flag("readOnlyHint"), IdempotentHint: hints.Flag("idempotentHint")},
	}
	if hints.Has("destructiveHint") {
		t.Annotations.DestructiveHint = new(string(hints["destructiveHint"]) != "false")
	}
	return t
}

// version binds a request to the whole of its tool's definition.
func (t *tool) version() string {
	digest := sha256.Sum256(t.canonical)
	return fmt.Sprintf("definition.%x", digest[:16])
}

func (t *tool) sameAs(other *tool) bool {
	return other != nil && bytes.Equal(t.canonical, other.canonical)
}

// A listing is all the pages of the upstream's tools at one time. It never changes.
type listing struct {
	pages   map[string]page // By the cursor that asks for each.
	inOrder []*tool
	byName  map[string]*tool
	// ambiguous holds the names that have several definitions.
	ambiguous map[string]bool

	began   time.Time
	changes int // The catalog's count when it began.
}

type page struct {
	result wire.Object
	tools  []*tool
}

func readPage(data json.RawMessage) (page, error) {
	p := page{result: wire.Parse(data)}
	if relay.AsksForInput(p.result) || p.result["tools"] == nil {
		return page{}, errors.New("its answer holds no list")
	}
	for _, written := range p.result.List("tools") {
		if t := readTool(written); t.Name != "" {
			p.tools = append(p.tools, t)
		}
	}
	return p, nil
}

// readListing asks list for each page in turn.
func readListing(list func(params wire.Object) (json.RawMessage, error)) (*listing, error) {
	l := &listing{pages: map[string]page{}, byName: map[string]*tool{}, ambiguous: map[string]bool{}}
	params := wire.Object{}
	for cursor := ""; ; {
		data, err := list(params)
		if err != nil {
			return nil, err
		}
		p, err := readPage(data)
		if err != nil {
			return nil, err
		}
		l.pages[cursor] = p
		for _, t := range p.tools {
			l.add(t)
		}
		cursor = p.result.Text("nextCursor")
		if cursor == "" {
			return l, nil
		}
		if _, seen := l.pages[cursor]; seen || len(l.pages) == maxPages {
			return nil, errors.New("its pages never end")
		}
		params = wire.Object{"cursor": wire.Encode(cursor)}
	}
}

func (l *listing) add(t *tool) {
	switch earlier := l.byName[t.Name]; {
	case earlier == nil:
		l.byName[t.Name] = t
		l.inOrder = append(l.inOrder, t)
	case !t.sameAs(earlier):
		l.ambiguous[t.Name] = true
	}
}

// A catalog keeps the latest listing.
type catalog struct {
	// declared reports whether the upstream says that it has tools.
	declared bool
	// gated holds the names of the tools whose calls this proxy has gated.
	gated sync.Map

	mu      sync.Mutex
	latest  *listing
	changes int // How many the upstream has announced.
}

func (c *catalog) invalidate() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changes++
}

// last returns the latest listing, or nil, and whether no change has been announced since.
func (c *catalog) last() (l *listing, current bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.latest, c.latest != nil && c.latest.changes == c.changes
}

// recent returns a listing by which a call may pass, or nil.
func (c *catalog) recent() *listing {
	if l, current := c.last(); current && time.Since(l.began) < maxListingAge {
		return l
	}
	return nil
}

// refresh lists the upstream's tools as the sender of req would. req may be nil.
func (p *proxy) refresh(ctx context.Context, req *relay.Request) (*listing, error) {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	switch {
	case req == nil:
		req = &relay.Request{Method: methodList}
	case req.Method != methodList:
		req = req.Aside(methodList, wire.Object{})
	}
	c := &p.catalog
	began := time.Now()
	c.mu.Lock()
	changes := c.changes
	c.mu.Unlock()

	l, err := readListing(func(params wire.Object) (json.RawMessage, error) {
		all := wire.Object{}
		maps.Copy(all, req.Params)
		all["cursor"] = params["cursor"]
		data, err := p.forward(ctx, req.With(all))
		if !c.declared && isUpstreamsAnswer(err) {
			return json.RawMessage(`{"tools":[]}`), nil // The proxy's own tools are still to be listed.
		}
		return data, err
	})
	if err != nil {
		return nil, err
	}
	l.began = began
	l.changes = changes
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.latest == nil || !c.latest.began.After(began) {
		c.latest = l
	}
	return l, nil
}
