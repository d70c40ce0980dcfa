package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"maps"

	"github.com/planapply/planapply/mcpadapter/proxy/internal/relay"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// listTools answers with one of the upstream's own pages. The hidden tools are
// left out, the gated ones are marked, and the last page ends with the proxy's own.
func (p *proxy) listTools(ctx context.Context, req *relay.Request) (json.RawMessage, error) {
	cursor := req.Params.Text("cursor")
	tools := p.catalog.recent()
	if tools == nil || cursor == "" {
		var err error
		if tools, err = p.refresh(ctx, req); err != nil {
			return nil, err
		}
	}
	v, err := p.viewOf(ctx, tools)
	if err != nil {
		p.log.ErrorContext(ctx, "planapply: listing the tools failed", "error", err)
		return nil, errors.New("planapply proxy could not tell which tools it may list")
	}
	upstreams, err := p.pageAt(ctx, req, tools, cursor)
	if err != nil {
		return nil, err
	}

	listed := []json.RawMessage{}
	for _, t := range upstreams.tools {
		switch {
		case !t.sameAs(tools.byName[t.Name]), p.whyHidden(v, t) != "":
		case p.passes(v.file, t):
			listed = append(listed, t.written)
		default:
			listed = append(listed, markedAsGated(t))
		}
	}
	if upstreams.result.Text("nextCursor") == "" {
		listed = append(listed, p.own.definitions(v)...)
	}
	result := maps.Clone(upstreams.result)
	result.Set("tools", listed)
	return result.JSON(), nil
}

// pageAt returns the page for a cursor, which may be from an older listing.
func (p *proxy) pageAt(ctx context.Context, req *relay.Request, tools *listing, cursor string) (page, error) {
	if known, ok := tools.pages[cursor]; ok {
		return known, nil
	}
	data, err := p.forward(ctx, req)
	if err != nil {
		return page{}, err
	}
	return readPage(data)
}

// markedAsGated adds the mark by which Protect tells clients and linters the same.
func markedAsGated(t *tool) json.RawMessage {
	definition := wire.Parse(t.written)
	meta := definition.Object("_meta")
	meta.Set("planapply/gate", "guarded")
	definition.SetMeta(meta)
	return definition.JSON()
}
