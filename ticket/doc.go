// Package ticket seals a decision into a short string that only its holder can
// use, for one purpose, once. [Ring.Seal] makes a ticket, and [Ring.Redeem]
// checks it and spends it against a [Ledger]:
//
//	s, err := ring.Seal(binding, expires, &ticket.SealOptions{Payload: plan})
//	t, err := ring.Redeem(ctx, ledger, s, binding, nil) // t.Payload() is the plan
//
// [Ring.Open] checks a ticket without spending it.
//
// A ticket is tied to a [Binding], which it does not carry: whoever opens it must
// state the same purpose, audience, caller, tool and arguments.
//
// A [Ring] is a list of keys. They live wherever your other secrets do, and
// [RingFromEnv] reads them. The first key seals and every key opens, so keys can
// be rotated without voiding tickets.
//
// The format is versioned and described in docs/tickets.md. A ticket that this
// version seals will open in every later one.
package ticket
