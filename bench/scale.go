package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/ticket"
)

var budgets = []approval.Budget{{Unit: "cents", Limit: 1 << 50, Window: 24 * time.Hour}}

// scale compares a large store with one of 1,000 requests.
func scale(ctx context.Context, c config) error {
	return eachBackend(func(b *backend) error {
		var apply, budget, inbox, twins [2]side
		for i, requests := range [2]int{c.stored, 1000} {
			db, err := b.open(ctx)
			if err == nil {
				err = fill(ctx, db, requests)
			}
			if err != nil {
				return err
			}
			gate, err := approval.New(ctx, &approval.Options{Store: db, Budgets: budgets})
			if err != nil {
				return err
			}
			b.later(gate.Close)
			apply[i] = planAndApply(ctx, gate)
			if twins[i], err = sameAs(ctx, gate); err != nil {
				return err
			}
			budget[i] = func(int) error {
				_, err := gate.AsCaller(approval.Principal{ID: "user0"}).Budgets(ctx)
				return err
			}
			inbox[i] = func(int) error {
				page, err := gate.AsReviewer(approval.Principal{ID: "sam"}).List(ctx, &approval.Filter{State: approval.StatePending})
				if err == nil && len(page.Requests) != 50 {
					err = fmt.Errorf("the inbox shows %d requests", len(page.Requests))
				}
				return err
			}
		}
		compare := func(work string, sides [2]side) error {
			work = fmt.Sprintf("%s on %s with %d requests", work, b.name, c.stored)
			return c.compare(row{work: work, beside: "1000", target: 1.5}, 1, sides[0], sides[1])
		}
		// Applying comes last, since it makes the small store grow.
		return errors.Join(apply[0](0), apply[1](0),
			compare("the inbox's first page", inbox), compare("a budget check", budget),
			compare("a waiting request with its same_as", twins), compare("plan and apply", apply))
	})
}

// sameAs reads a waiting request, which looks its twin up afresh. Every applied
// request in the store is one.
func sameAs(ctx context.Context, gate *approval.Gate) (side, error) {
	who := approval.Principal{ID: "user0"}
	p, err := approval.Bind(gate, refundAction).Plan(ctx, who, refundArgs{"A0", 25_00}, nil)
	return func(int) error {
		r, err := gate.AsCaller(who).Get(ctx, p.RequestID)
		if err == nil && (r.SameAs == nil || r.SameAs.State != approval.StateApplied) {
			err = fmt.Errorf("the request is the same as %v", r.SameAs)
		}
		return err
	}, err
}

// A template is every entry of one real request, its events included.
type template struct {
	id      string
	entries []store.Entry
}

func newTemplate(ctx context.Context, cents int64) (template, error) {
	memory := store.NewMemory(nil)
	gate, err := approval.New(ctx, &approval.Options{Store: memory, Budgets: budgets})
	if err != nil {
		return template{}, err
	}
	defer gate.Close()
	op, who := approval.Bind(gate, refundAction), approval.Principal{ID: "user0"}
	p, err := op.Plan(ctx, who, refundArgs{"A0", cents}, nil)
	if err == nil {
		_, err = op.Apply(ctx, who, p.Ticket, nil)
	}
	if err != nil && !errors.Is(err, approval.ErrPending) {
		return template{}, err
	}
	all, err := memory.Scan(ctx, store.Range{From: " ", To: "~", Limit: 100})
	t := template{id: p.RequestID}
	for _, e := range all {
		if !strings.Contains(e.Key, t.id) {
			if !bytes.Contains(e.Value, []byte(t.id)) {
				continue
			}
			e.Key += t.id // An event, whose copies need keys of their own.
		}
		t.entries = append(t.entries, e)
	}
	return t, err
}

// fill stores copies of an applied request and, one in ten, of a pending one,
// under ids spread evenly over the space of ids.
func fill(ctx context.Context, db database, requests int) error {
	applied, appliedErr := newTemplate(ctx, 25_00)
	pending, err := newTemplate(ctx, 250_00)
	if err := errors.Join(appliedErr, err); err != nil {
		return err
	}
	var ops []store.Op
	for i := range requests {
		t := applied
		if i%10 == 0 {
			t = pending
		}
		var raw ticket.ID
		binary.BigEndian.PutUint64(raw[:], math.MaxUint64/uint64(requests)*uint64(i))
		id := raw.String()
		for _, e := range t.entries {
			ops = append(ops, store.Put(strings.ReplaceAll(e.Key, t.id, id), e.N+int64(i), bytes.ReplaceAll(e.Value, []byte(t.id), []byte(id))))
		}
		if len(ops) >= 20_000 || i == requests-1 {
			if err := db.Write(ctx, ops...); err != nil {
				return err
			}
			ops = nil
		}
	}
	return db.settle(ctx)
}
