//go:build unix

package process

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/pgstore"
	"github.com/planapply/planapply/approval/sqlitestore"
	"github.com/planapply/planapply/approval/store"
)

// serverVariable holds a config, and turns the test binary into a server.
const serverVariable = "PLANAPPLY_TEST_SERVER"

func TestMain(m *testing.M) {
	if text := os.Getenv(serverVariable); text != "" {
		if err := serve(text); err != nil {
			log.Fatal(err)
		}
		syscall.Exit(0) // Under the race detector, os.Exit would idle for a second.
	}
	os.Exit(m.Run())
}

// lease is so long that no slow machine lets one lapse. A test ends leases by
// moving its clock Ahead.
const lease = time.Hour

type config struct {
	Store    string // A path or a URL.
	Ledger   string // The file in which effects happen.
	Limit    int64
	Patience time.Duration
	Ahead    time.Duration
}

type durableStore interface {
	store.Store
	io.Closer
}

func (c config) open(ctx context.Context, logger *slog.Logger) (*approval.Gate, durableStore, error) {
	var s durableStore
	var err error
	if strings.HasPrefix(c.Store, "postgres") {
		s, err = pgstore.Open(ctx, c.Store, nil)
	} else {
		s, err = sqlitestore.Open(ctx, c.Store, nil)
	}
	if err != nil {
		return nil, nil, err
	}
	opts := &approval.Options{
		Store: s, Logger: logger, Patience: c.Patience, Lease: lease, Timeout: lease, TicketTTL: 24 * time.Hour,
		Budgets: []approval.Budget{{Unit: "cents", Limit: c.Limit, Window: 24 * time.Hour, Per: approval.PerServer}},
		Limits:  approval.Limits{OpenRequests: 1 << 20},
		OnEvent: func(ctx context.Context, e approval.Event) {
			if e.Kind == approval.EventApplied {
				pass(ctx, afterRecord)
			}
		},
	}
	if c.Ahead != 0 {
		opts.Now = func() time.Time { return time.Now().Add(c.Ahead) }
	}
	g, err := approval.New(ctx, opts)
	return g, s, err
}

// A point is a place in Apply at which a server can be told to halt.
type point string

const (
	beforeClaim  point = "before the claim"
	beforeEffect point = "between claim and effect"
	duringEffect point = "during the effect"
	afterEffect  point = "between effect and record"
	afterRecord  point = "between record and reply"
)

var points = []point{beforeClaim, beforeEffect, duringEffect, afterEffect, afterRecord}

type haltKey point

type haltInKey struct{}

// pass halts if the call was told to halt at p.
func pass(ctx context.Context, p point) {
	if halt, ok := ctx.Value(haltKey(p)).(func()); ok {
		halt()
	}
}

// Commands and replies are lines of JSON, matched by Seq. Commands run concurrently.
type command struct {
	Seq     int
	Verb    string
	Payment payment
	Request string
	Ticket  string
	HaltAt  point
	// Batch is what "plan batch" plans. "apply batch" halts only in the item named HaltIn.
	Batch  []payment
	HaltIn string
}

type reply struct {
	Seq      int
	Halted   bool // Not the answer, which follows.
	Code     approval.Code
	Ran      approval.Ran
	Text     string
	Request  string
	Ticket   string
	Receipt  string
	Replayed bool
	State    approval.State
	Items    []approval.Code
}

type payment struct {
	Name  string `json:"name"`
	Cents int64  `json:"cents"`
	Small bool   `json:"small"` // Nobody is asked.
}

type server struct {
	gate    *approval.Gate
	op      *approval.Op[payment, payment, string]
	release chan struct{}

	mu  sync.Mutex
	out *json.Encoder
}

func serve(text string) error {
	var c config
	if err := json.Unmarshal([]byte(text), &c); err != nil {
		return err
	}
	ledger, err := os.OpenFile(c.Ledger, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	g, st, err := c.open(context.Background(), slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})))
	if err != nil {
		return err
	}
	s := &server{gate: g, op: approval.Bind(g, pay(ledger)), release: make(chan struct{}), out: json.NewEncoder(os.Stdout)}
	for in := json.NewDecoder(os.Stdin); ; {
		var cmd command
		if in.Decode(&cmd) != nil {
			// The test has ended, or died: a halted effect must not keep this process alive.
			time.AfterFunc(time.Minute, func() { log.Fatal("the gate did not close") })
			return errors.Join(g.Close(), st.Close())
		}
		go func() { s.send(s.handle(cmd)) }()
	}
}

// pay's effect is two appended lines, which outlive the process that wrote them.
func pay(ledger io.Writer) approval.Action[payment, payment, string] {
	return approval.Action[payment, payment, string]{
		Name: "pay",
		Plan: func(ctx context.Context, _ approval.Call, p payment) (payment, error) {
			pass(ctx, beforeEffect)
			return p, nil
		},
		Describe: func(p payment) approval.Impact {
			return approval.Impact{Resource: p.Name, Amounts: approval.Amounts{"cents": p.Cents}}
		},
		RequiresApproval: func(ctx context.Context, _ approval.Call, p payment) (approval.Verdict, error) {
			if pass(ctx, beforeClaim); p.Small {
				return approval.Allow(), nil
			}
			return approval.Ask("it is money"), nil
		},
		Apply: func(ctx context.Context, c approval.Call, p payment) (string, error) {
			if only, ok := ctx.Value(haltInKey{}).(string); ok && only != p.Name {
				ctx = context.Background()
			}
			_, beginErr := fmt.Fprintln(ledger, "begin", p.Name)
			pass(ctx, duringEffect)
			_, endErr := fmt.Fprintln(ledger, "end", p.Name)
			pass(ctx, afterEffect)
			return receipt(c.RequestID), errors.Join(beginErr, endErr)
		},
	}
}

func receipt(requestID string) string { return "receipt for " + requestID }

var (
	ana = approval.Principal{ID: "ana"}
	sam = approval.Review{By: approval.Principal{ID: "sam"}}
)

func (s *server) send(r reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.out.Encode(r); err != nil {
		log.Fatal(err)
	}
}

func (s *server) handle(cmd command) reply {
	ctx := context.WithValue(context.Background(), haltKey(cmd.HaltAt), sync.OnceFunc(func() {
		s.send(reply{Seq: cmd.Seq, Halted: true})
		<-s.release
	}))
	r := reply{Seq: cmd.Seq}
	var res approval.Result[string]
	var err error
	switch cmd.Verb {
	case "ping":
	case "plan":
		var p approval.Plan[payment]
		p, err = s.op.Plan(ctx, ana, cmd.Payment, nil)
		res.RequestID, r.Ticket = p.RequestID, p.Ticket
	case "apply":
		res, err = s.op.Apply(ctx, ana, cmd.Ticket, nil)
	case "plan batch":
		var p approval.Plan[[]payment]
		p, err = s.op.PlanBatch(ctx, ana, cmd.Batch, nil)
		res.RequestID, r.Ticket = p.RequestID, p.Ticket
	case "apply batch":
		var batch approval.BatchResult[string]
		batch, err = s.op.ApplyBatch(context.WithValue(ctx, haltInKey{}, cmd.HaltIn), ana, cmd.Ticket, nil)
		for _, item := range batch.Items {
			code := ok
			if e, failed := errors.AsType[*approval.Error](item.Err); failed {
				code = e.Code
			}
			r.Items = append(r.Items, code)
		}
	case "run":
		res, err = s.op.Run(ctx, ana, cmd.Payment, nil)
	case "approve":
		err = s.gate.Approve(ctx, cmd.Request, sam)
	case "reject":
		err = s.gate.Reject(ctx, cmd.Request, sam)
	case "wait":
		var req approval.Request
		req, err = s.gate.AsCaller(ana).Wait(ctx, cmd.Request)
		r.State = req.State
	case "release":
		s.release <- struct{}{}
	case "fill disk", "free disk":
		err = limitFiles(cmd.Verb == "fill disk")
	default:
		log.Fatalf("unknown verb %q", cmd.Verb)
	}
	r.Request, r.Receipt, r.Replayed = res.RequestID, res.Value, res.Replayed
	if e, ok := errors.AsType[*approval.Error](err); ok {
		r.Code, r.Ran, r.Text = e.Code, e.Ran, e.Error()
	} else if err != nil {
		log.Fatal(err)
	}
	return r
}

// limitFiles makes this process's writes fail past a file's first 4 KiB. A
// short ledger stays within that, and no page of SQLite's log does.
func limitFiles(on bool) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		return err
	}
	if limit.Cur = limit.Max; on {
		limit.Cur = 4 << 10
	}
	return syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)
}
