package approval

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/ticket"
)

// register joins a new gate to what the store knows of its server.
func (g *Gate) register(ctx context.Context) error {
	if g.opts.Attach || g.opts.InheritSettings {
		if err := g.adoptSettings(ctx); err != nil {
			return err
		}
	}
	if g.opts.Attach {
		return nil
	}
	if err := g.records.upgrade(ctx); err != nil {
		return err
	}
	g.trail.format.Store(storeFormat)
	if !g.opts.InheritSettings {
		if err := g.publishSettings(ctx); err != nil {
			return err
		}
	}
	if g.ring != nil {
		return nil
	}
	var err error
	g.ring, err = storedRing(ctx, g.space)
	return err
}

// adoptSettings takes the budgets and retention that the server published.
func (g *Gate) adoptSettings(ctx context.Context) error {
	published, err := readSettings(ctx, g.space)
	if err != nil {
		return err
	}
	if published.version == 0 {
		return newReviewError(ErrNotFound, "no server of this name has used the store")
	}
	g.opts.Budgets = published.Budgets
	g.opts.Retention = published.Retention
	g.adoptedPolicy.Store(published.Policy)
	g.trail.format.Store(int64(published.Format))
	return checkBudgets(published.Budgets)
}

// publishSettings makes the gate's budgets and retention the server's. If that
// loses something, as when a worker was given no budgets, it says so.
func (g *Gate) publishSettings(ctx context.Context) error {
	own := settings{Format: storeFormat, Name: g.opts.Name, Budgets: g.opts.Budgets, Retention: g.opts.Retention}
	own.Policy = policySettingsOf(policyfile.Current(g.opts.Policy))
	for range kv.MaxRounds {
		published, err := readSettings(ctx, g.space)
		if err != nil || published.equal(own) {
			return err
		}
		replace := published.replace(g.space.Keys, own)
		lost := strings.Join(published.lostIn(own), "; ")
		if lost == "" {
			err = g.space.Store.Write(ctx, replace)
		} else {
			err = g.trail.audit(ctx, &Event{Kind: EventSettingsChanged, Reason: lost}, replace)
		}
		if kv.IsConflict(err) {
			continue
		}
		if err == nil && lost != "" {
			g.report.warn(ctx, "this gate replaces the settings that its server last started with; "+
				"if that was not meant, give it the same policy file and budgets, or in Go set Options.InheritSettings", slog.String("changes", lost))
		}
		return err
	}
	return kv.ErrContended
}

// storedRing returns the server's generated key. Of replicas that start
// together, the first to write decides.
func storedRing(ctx context.Context, space *kv.Space) (*ticket.Ring, error) {
	e, err := space.Get(ctx, space.Keys.TicketKey())
	if err == nil && e.N == 0 {
		e.Value = []byte(ticket.GenerateKey().Secret())
		err = space.Store.Write(ctx, store.Put(e.Key, 1, e.Value).If(0))
		if kv.IsConflict(err) {
			e, err = space.Get(ctx, e.Key)
		}
	}
	if err != nil {
		return nil, err
	}
	ring, err := ticket.ParseRing(string(e.Value))
	if err != nil {
		return nil, fmt.Errorf("its stored key is damaged: %w", err)
	}
	return ring, nil
}

// Upgrade brings the data of the named server in s to this release's format,
// as [New] does when that server starts. Stop its replicas of the earlier
// release first: they cannot start on the new format, and must not go on
// writing the old one. It is safe to repeat, and changes no settings.
func Upgrade(ctx context.Context, s store.Store, server string) error {
	g, err := New(ctx, &Options{Name: server, Store: s, Attach: true})
	if err != nil {
		return err
	}
	defer g.life.close()
	if err := g.records.upgrade(ctx); err != nil {
		return fmt.Errorf("approval: upgrading server %q: %w", server, err)
	}
	return nil
}
