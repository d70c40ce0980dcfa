package main

import (
	"context"
	"fmt"
	"sync"
)

// A Shop stands in for a database of orders and a payment provider.
type Shop struct {
	mu      sync.Mutex
	orders  map[string]Order
	refunds map[string]Receipt // By the key that each was sent with.
}

// An Order is what a customer has paid and not yet got back.
type Order struct {
	Card  string
	Cents int64
}

// A Receipt is the provider's proof of a refund.
type Receipt struct {
	ID string `json:"id"`
}

func newShop() *Shop {
	orders := map[string]Order{
		"mug":   {Card: "visa 4242", Cents: 12_00},
		"sofa":  {Card: "visa 4242", Cents: 900_00},
		"piano": {Card: "amex 0005", Cents: 4200_00},
	}
	return &Shop{orders: orders, refunds: map[string]Receipt{}}
}

func (s *Shop) order(_ context.Context, id string) (Order, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	order, ok := s.orders[id]
	if !ok {
		return Order{}, fmt.Errorf("there is no order %q", id)
	}
	return order, nil
}

func (s *Shop) payBack(_ context.Context, key, orderID string, cents int64) (Receipt, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	order := s.orders[orderID]
	if cents > order.Cents {
		return Receipt{}, fmt.Errorf("order %q has only %d cents left", orderID, order.Cents)
	}
	order.Cents -= cents
	s.orders[orderID] = order
	receipt := Receipt{ID: fmt.Sprint("re_", len(s.refunds)+1)}
	s.refunds[key] = receipt
	return receipt, nil
}

// findRefund is final: this provider has no queue in which a refund could still be waiting.
func (s *Shop) findRefund(_ context.Context, key string) (receipt Receipt, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	receipt, found = s.refunds[key]
	return receipt, found
}
