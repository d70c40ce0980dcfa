package approval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/risk"
	"github.com/planapply/planapply/ticket"
)

// Options configure a [Gate]. A zero field takes its default.
type Options struct {
	// Name is the server's name and its tickets' audience, 64 bytes at most.
	// Gates of one name on one store are replicas; gates of different names see
	// nothing of each other. The default is "default".
	Name string
	// Store keeps requests and events. The default lasts as long as the
	// process. The gate does not close it.
	Store store.Store
	// Keys seal tickets. The default is a key generated once and kept in the
	// store. A retired key must stay in the ring while its requests are kept.
	Keys *ticket.Ring
	// Attach joins a server that the store already knows, to read and decide
	// its requests from another program. The gate takes that server's budgets
	// and retention, needs no keys, and can plan and run nothing.
	Attach bool
	// InheritSettings starts a worker, or any second program that runs
	// requests, with the Budgets and Retention that the server of this name
	// last started with. Leave those two empty. Without it, the gate's own
	// become the server's.
	InheritSettings bool

	// Policy is a policy file, from package policy. It adds to the hooks and to
	// the options below, and lowers nothing that they spell out. Give it to
	// every gate of the server that runs requests.
	Policy Policy
	// Budgets hold beneath every approval.
	Budgets []Budget
	// Reviewers requires a quorum for each call that needs a person and whose
	// risk is at the given level or above.
	Reviewers map[risk.Level]Quorum
	// CanReview narrows who may see and decide a request; by default anyone
	// of its tenant may. It is asked again, about each approver and each rule's
	// author, before the request runs. An error or a panic means no. It does
	// not govern the caller's own form, or a rule made there: require a quorum
	// to take the decision from the caller. Nor does it keep a caller from
	// rejecting or withdrawing its own request.
	//
	// reviewer has the roles that it held when it voted or made its rule. To
	// notice that someone has since lost a role, look the person up.
	CanReview func(ctx context.Context, reviewer Principal, r Request) (bool, error)
	// Risk adds words of your own to the scorer.
	Risk *risk.Options

	// OnEvent is told of each event that this gate causes. The call that caused
	// it waits, for a second at most, so it should be quick. See
	// [Gate.Subscribe] for durable delivery.
	OnEvent func(ctx context.Context, e Event)
	// Logger gets faults at Error and events at Info. It gets a call's arguments
	// only at Debug, and so too a summary that lists values because Describe gave
	// none. The default is [slog.Default], with all of an event at Debug. It is
	// waited for as OnEvent is.
	Logger *slog.Logger
	// Now replaces the store's clock. It is for tests.
	Now func() time.Time

	// TicketTTL is the time in which a ticket must first be presented (5 minutes).
	TicketTTL time.Duration
	// ApprovalTTL is how long a request that needs a person then lasts (24 hours).
	ApprovalTTL time.Duration
	// Timeout bounds the last check and the effect together (5 minutes).
	Timeout time.Duration
	// Patience is how long a call waits for its effect before it returns
	// [ErrRunning] (50 seconds).
	Patience time.Duration
	// Lease is how long after its process dies a running request reads as
	// unknown (30 seconds).
	Lease time.Duration
	// RepeatWindow is how long after a success [Op.Run] takes an identical
	// call for a retry (1 minute). A negative value turns that off.
	RepeatWindow time.Duration
	// RemindAfter is how long a request waits in the queue before its one
	// [EventReminder]. By default there is none.
	RemindAfter time.Duration
	// Retention is how long finished requests are kept (30 days). Running and
	// unknown ones are never removed.
	Retention time.Duration

	// Limits bound what one caller can make the server hold.
	Limits Limits
}

// Limits are the bounds of [Options]. A zero field takes its default.
type Limits struct {
	// ArgumentBytes bounds a call's arguments as JSON (1 MiB).
	ArgumentBytes int
	// EffectBytes bounds an effect, and its details, as JSON (8 MiB).
	EffectBytes int
	// ResultBytes bounds the results kept for replay (1 MiB).
	ResultBytes int
	// Depth bounds the nesting of arguments and effects (64).
	Depth int
	// OpenRequests bounds a principal's waiting and running requests (1,000).
	OpenRequests int
	// RefusalEvents is how many refusals and replays a gate stores in an hour
	// (1,000), a tenth of them for one principal. It counts the rest, by principal
	// and outcome, and writes the counts as [EventSuppressed] every ten minutes and
	// at Close. The log and OnEvent still get every one.
	RefusalEvents int
}

// Bounds on text that is stored or shown, in characters.
const (
	maxName    = 64
	maxLabel   = 200
	maxSummary = 500
	maxMessage = 2000
)

// resolve returns a checked copy of o with its defaults filled in.
func (o Options) resolve() (Options, error) {
	if o.InheritSettings && (len(o.Budgets) > 0 || o.Retention != 0) {
		return o, errors.New("Options.InheritSettings goes with no Budgets or Retention of its own")
	}
	o.Name = cmp.Or(o.Name, "default")
	o.Budgets = slices.Clone(o.Budgets)
	o.Reviewers = maps.Clone(o.Reviewers)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	o.RepeatWindow = cmp.Or(o.RepeatWindow, time.Minute)
	errs := []error{
		orDefault("TicketTTL", &o.TicketTTL, 5*time.Minute),
		orDefault("ApprovalTTL", &o.ApprovalTTL, 24*time.Hour),
		orDefault("Timeout", &o.Timeout, 5*time.Minute),
		orDefault("Patience", &o.Patience, 50*time.Second),
		orDefault("Lease", &o.Lease, 30*time.Second),
		orDefault("RemindAfter", &o.RemindAfter, 0),
		orDefault("Retention", &o.Retention, 30*24*time.Hour),
		orDefault("Limits.ArgumentBytes", &o.Limits.ArgumentBytes, 1<<20),
		orDefault("Limits.EffectBytes", &o.Limits.EffectBytes, 8<<20),
		orDefault("Limits.ResultBytes", &o.Limits.ResultBytes, 1<<20),
		orDefault("Limits.Depth", &o.Limits.Depth, 64),
		orDefault("Limits.OpenRequests", &o.Limits.OpenRequests, 1000),
		orDefault("Limits.RefusalEvents", &o.Limits.RefusalEvents, 1000),
		checkBudgets(o.Budgets),
		checkPolicy(o.Policy),
	}
	if len(o.Name) > maxName {
		errs = append(errs, fmt.Errorf("Options.Name is longer than %d bytes", maxName))
	}
	if o.Attach && o.Store == nil {
		errs = append(errs, errors.New("Options.Attach needs Options.Store"))
	}
	if o.InheritSettings && o.Store == nil {
		errs = append(errs, errors.New("Options.InheritSettings needs Options.Store"))
	}
	for level, q := range o.Reviewers {
		if level < risk.Low || level > risk.Critical || q.Count < 1 {
			errs = append(errs, fmt.Errorf("Options.Reviewers[%v] needs a risk level and a Count of at least 1", level))
		}
	}
	return o, errors.Join(errs...)
}

func orDefault[T int | time.Duration](name string, field *T, def T) error {
	if *field < 0 {
		return fmt.Errorf("field Options.%s is negative", name)
	}
	*field = cmp.Or(*field, def)
	return nil
}
