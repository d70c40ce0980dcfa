package model

import (
	"context"
	"time"

	"github.com/planapply/planapply/approval"
)

// Times are whole minutes, which makes a budget of an hour exact.
const (
	ticketTTL    = 5
	approvalTTL  = 120
	lease        = 3
	pauseLease   = 10
	repeatWindow = 1
	nagWindow    = 10
	budgetWindow = 60
	onceWindow   = 30
	sameWindow   = 24 * 60

	budgetLimit = 8
	openLimit   = 4
	formLimit   = 3
)

const (
	pay   = "pay"   // Has a hook.
	label = "label" // Has no hook, so a rule can cover it.
)

var (
	ctx   = context.Background()
	epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

	ana = approval.Principal{ID: "ana", Tenant: "acme"}
	bob = approval.Principal{ID: "bob", Tenant: "acme"}
	// The last has the first one's name, in another tenant.
	callers = [...]approval.Principal{ana, bob, {ID: "ana", Tenant: "globex"}}
	tenants = [...]string{"acme", "globex"}
)

// tenantOf returns the index of a caller's tenant.
func tenantOf(caller int) int { return caller / 2 }

// A voter is someone who may decide a request, in that request's tenant.
type voter int

const (
	nobody voter = iota
	itsCaller
	sam // The author of every rule.
	kim
)

func (v voter) of(caller int) approval.Principal {
	p := callers[caller]
	if v != itsCaller {
		p.ID = map[voter]string{sam: "sam", kim: "kim"}[v]
	}
	return p
}

// A world is everything outside the engine that its hooks read, and the code
// that is deployed.
type world struct {
	prices     [2]int64
	planFails  bool
	verdict    string // allow, ask, quorum or deny.
	ending     string // ok, error, not applied, partial, unknown, panic or pause.
	barred     voter  // Whom CanReview refuses.
	idempotent bool
	finding    approval.Ran // What Reconcile finds. If it is empty, Reconcile fails.
}

// A setup is what the actions have for the whole of a test.
type setup struct {
	once       bool
	keyed      bool // The item is the Impact.Key.
	locks      bool // The item is the Impact.Resource.
	reconciles bool
}

type order struct {
	Item int `json:"item"`
	// Wording changes the call, and not its effect.
	Wording int `json:"wording"`
}

type sale struct {
	Item  int   `json:"item"`
	Cents int64 `json:"cents"`
}

type (
	op     = approval.Op[order, sale, string]
	result = approval.Result[string]
)

// Successes, beside the engine's codes.
const (
	done     approval.Code = "done"
	replayed approval.Code = "replayed"
)
