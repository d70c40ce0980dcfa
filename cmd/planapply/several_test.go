package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

func TestFindAndDecideSeveral(t *testing.T) {
	u, s := newDesk(t)
	sh := newShop(t, s, "shop")
	desks := sh.queue(ana, order{Note: "Desks", Cents: 300})
	lamps := sh.queue(ana, order{Note: "Lamps", Cents: 400})
	chairs := sh.queue(ana, order{Note: "Chairs", Cents: 500, Phrase: "go"})
	rugs := sh.queue(ana, order{Note: "Rugs", Cents: 1})
	foreign := sh.queue(approval.Principal{ID: "bo"}, order{})

	found := decode[[]approval.Request](t, u.ok("list", "--search", "lamps ANA", "--json"))
	require.Len(t, found, 1)
	assert.Equal(t, lamps, found[0].ID)
	assert.Equal(t, "5\n", u.ok("list", "--count", "--limit", "1", "--risk", found[0].Risk.Level.String()))
	assert.Equal(t, "0\n", u.ok("list", "--count", "--risk", "low"))

	assert.Contains(t, u.fails(2, "approve", desks, lamps), "--yes")
	assert.Contains(t, u.fails(2, "approve", "-y", desks, foreign), "tenant")
	u.fails(3, "approve", "-y", desks, "22222222")
	require.Equal(t, approval.StatePending, sh.state(desks))

	out, errs := u.pipe("", 5, "approve", "-y", desks[:8], lamps+"="+found[0].Digest, chairs)
	assert.Contains(t, out, "In all: 2 requests, 700 cents")
	assert.Contains(t, out, lamps[:8]+"  approved")
	assert.Contains(t, errs, "1 of 3 were not decided")
	assert.Equal(t, approval.StateApproved, sh.state(desks))
	assert.Contains(t, u.ok("audit"), "as one decision on 2 requests")
	assert.Contains(t, u.ok("stats"), "2 votes came from 1 decision")
	_, errs = u.pipe("", 0, "show", chairs)
	assert.Contains(t, errs, "have yet to take 700")

	u.fails(4, "reject", "-y", "--reason", "no", rugs+"="+found[0].Digest, desks)
	assert.Equal(t, approval.StatePending, sh.state(rugs))
	assert.Equal(t, approval.StateApproved, sh.state(desks))
}
