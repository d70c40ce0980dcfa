package approval

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/ticket"
)

// storeFormat numbers the keys and values that the engine stores.
const storeFormat = 1

// settings are what a server publishes for the gates that attach to it.
type settings struct {
	Format    int           `json:"format"`
	Name      string        `json:"name"`
	Budgets   []Budget      `json:"budgets,omitempty"`
	Retention time.Duration `json:"retention"`
}

// Servers returns the names of the servers that have used s, for [Options.Attach].
func Servers(ctx context.Context, s store.Store) ([]string, error) {
	var names []string
	for e, err := range scan(ctx, s, under(serversPrefix)) {
		var set settings
		if err == nil {
			err = decode(e, &set)
		}
		if err != nil {
			return nil, fmt.Errorf("approval: listing servers: %w", err)
		}
		names = append(names, set.Name)
	}
	return names, nil
}

// register checks the stored format, then publishes the gate's settings and
// finds its key or, for an attached gate, adopts the server's settings.
func (g *Gate) register(ctx context.Context) error {
	e, err := g.get(ctx, g.key.settings())
	if err != nil {
		return err
	}
	var old settings
	if e.N != 0 {
		if err := decode(e, &old); err != nil {
			return err
		}
	}
	switch {
	case old.Format > storeFormat:
		return fmt.Errorf("its data has format %d, from a newer release; this one reads up to %d", old.Format, storeFormat)
	case g.opts.Attach && e.N == 0:
		return objection(ErrNotFound, "no server of this name has used the store")
	case g.opts.Attach:
		g.opts.Budgets, g.opts.Retention = old.Budgets, old.Retention
		return checkBudgets(old.Budgets)
	}
	value, err := json.Marshal(settings{storeFormat, g.opts.Name, g.opts.Budgets, g.opts.Retention})
	if err == nil && !bytes.Equal(value, e.Value) {
		err = g.store.Write(ctx, store.Put(e.Key, newVersion(), value).If(e.N))
	}
	if isConflict(err) {
		return g.register(ctx)
	}
	if err == nil && g.ring == nil {
		g.ring, err = g.storedRing(ctx)
	}
	return err
}

// storedRing returns the server's generated key. Of replicas that start
// together, the first to write decides.
func (g *Gate) storedRing(ctx context.Context) (*ticket.Ring, error) {
	e, err := g.get(ctx, g.key.secret())
	if err == nil && e.N == 0 {
		e.Value = []byte(ticket.GenerateKey().Secret())
		if err = g.store.Write(ctx, store.Put(e.Key, 1, e.Value).If(0)); isConflict(err) {
			e, err = g.get(ctx, e.Key)
		}
	}
	if err != nil {
		return nil, err
	}
	ring, err := ticket.ParseRing(string(e.Value))
	if err != nil {
		return nil, errors.Join(errors.New("its stored key is damaged"), err)
	}
	return ring, nil
}
