package proxy

import (
	"context"
	"sync"
	"time"

	"github.com/planapply/planapply/internal/pins"
	"github.com/planapply/planapply/internal/pinshelf"
)

// watchInterval is how often the proxy looks for a changed policy or accepted pins.
const watchInterval = time.Second

// watch starts to tell the client when the policy file or the pins change its list of tools.
func (p *proxy) watch(ctx context.Context) {
	if p.source == nil {
		return
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	p.stopWatching = func() {
		cancel()
		running.Wait()
	}
	seen := p.policy()
	running.Go(func() {
		ticker := time.NewTicker(watchInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			file := p.policy()
			accepted := file != nil && file.Pin && p.followPins(ctx)
			if accepted || file != seen {
				p.relay.AnnounceTools()
			}
			seen = file
		}
	})
}

// followPins reports whether a tool that was held has been accepted. It also
// records a change that the upstream has announced, so that it can be accepted
// before any client asks for it.
func (p *proxy) followPins(ctx context.Context) (accepted bool) {
	tools, current := p.catalog.last()
	var err error
	if tools != nil && !current {
		if tools, err = p.refresh(ctx, nil); err == nil {
			_, err = p.pins.heldIn(ctx, tools)
		}
	}
	if err == nil {
		accepted, err = p.pins.release(ctx)
	}
	if err != nil && ctx.Err() == nil {
		p.warn("following the pins failed: %v", err)
	}
	return accepted
}

// A pinKeeper knows which tools of a listing are held, so that a call which
// passes need not read the store.
type pinKeeper struct {
	shelf pinshelf.Shelf

	mu    sync.Mutex
	tools *listing
	held  pins.Tools // It is replaced, never changed.
	// released means that the client's list has grown, and the client has yet to be told.
	released bool
}

// heldIn returns the tools of a listing that are new or changed.
func (k *pinKeeper) heldIn(ctx context.Context, tools *listing) (pins.Tools, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.tools == tools {
		return k.held, nil
	}
	listed := pins.Tools{}
	for name, t := range tools.byName {
		listed[name] = t.canonical
	}
	held, err := pins.Observe(ctx, k.shelf, listed)
	if err != nil {
		return nil, err
	}
	k.tools = tools
	k.replace(held)
	return held, nil
}

func (k *pinKeeper) replace(held pins.Tools) {
	for name := range k.held {
		k.released = k.released || held[name] == nil
	}
	k.held = held
}

// release lets go of the tools that have been accepted, and reports whether any
// has been since it was last called.
func (k *pinKeeper) release(ctx context.Context) (bool, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.held) > 0 {
		stored, err := pins.Read(ctx, k.shelf)
		if err != nil {
			return false, err
		}
		k.replace(stored.Untrusted(k.held))
	}
	released := k.released
	k.released = false
	return released, nil
}
