package pgstore

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// silenceLimit is how long a pool may leave every call unanswered before
	// its connections are taken for lost.
	silenceLimit = 3 * time.Second
	// detour is how long the store does without a caller's pool that failed it.
	detour = time.Minute
	// connectTimeout bounds the wait for each host, unless the settings do.
	connectTimeout = 5 * time.Second
)

// pools says which pool the store uses, and replaces one that has failed it.
//
// A failover or a firewall can leave every open connection silent while new
// ones work. pgx would wait out each in turn, and hold its place in the pool for
// 15 seconds more, so the store moves to a new pool instead.
type pools struct {
	config   *pgxpool.Config // for the pools that the store makes
	borrowed *pool           // given to New, or nil

	mu          sync.Mutex
	own         *pool     // nil until it is needed
	detourUntil time.Time // before this, own stands in for borrowed
	closed      bool
}

// ownPools returns pools that the store makes from config.
func ownPools(config *pgxpool.Config) (*pools, error) {
	p := &pools{config: seekingPrimary(config)}
	own, err := pgxpool.NewWithConfig(context.Background(), p.config)
	if err != nil {
		return nil, err
	}
	p.own = &pool{Pool: own}
	return p, nil
}

// borrowedPool returns pools that use the caller's whenever it works.
func borrowedPool(given *pgxpool.Pool) *pools {
	config := seekingPrimary(given.Config()) // Config returns a copy.
	// A stand-in keeps no connections once it is out of use.
	config.MinConns = 0
	config.MinIdleConns = 0
	// The caller may have used it, so it may have old connections.
	return &pools{config: config, borrowed: &pool{Pool: given, hasAnswered: true}}
}

// seekingPrimary changes config to pass over hosts that are standbys or silent.
func seekingPrimary(config *pgxpool.Config) *pgxpool.Config {
	conn := config.ConnConfig
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = connectTimeout
	}
	given := conn.ValidateConnect
	conn.ValidateConnect = func(ctx context.Context, pg *pgconn.PgConn) error {
		if err := requirePrimary(ctx, pg); err != nil || given == nil {
			return err
		}
		return given(ctx, pg)
	}
	return config
}

// current returns the pool to use.
func (p *pools) current() *pool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.currentLocked()
}

func (p *pools) currentLocked() *pool {
	if p.borrowed != nil && !time.Now().Before(p.detourUntil) {
		return p.borrowed
	}
	return p.own
}

// replace moves the store from failed to a new pool, unless it has moved already.
func (p *pools) replace(failed *pool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || p.currentLocked() != failed {
		return
	}
	fresh, err := pgxpool.NewWithConfig(context.Background(), p.config)
	if err != nil {
		return // It cannot happen: these settings have made a pool before.
	}
	if p.own != nil {
		go p.own.Close() // It waits for the calls that still use it.
	}
	p.own = &pool{Pool: fresh}
	if failed == p.borrowed {
		p.detourUntil = time.Now().Add(detour)
	}
}

// close closes the store's own connections, and lets it make no more.
func (p *pools) close() {
	p.mu.Lock()
	p.closed = true
	own := p.own
	p.mu.Unlock()
	if own != nil {
		own.Close()
	}
}

// A pool remembers how long it has left calls unanswered. That spans calls, so
// that silence is noticed even if each caller gives up early.
type pool struct {
	*pgxpool.Pool

	mu sync.Mutex
	// hasAnswered is false for a new pool. That has no old connections to lose,
	// and replacing it would only interrupt its search for a host.
	hasAnswered bool
	// waitingSince is the start of the first call since the last answer.
	waitingSince time.Time
}

func (p *pool) noteCall() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waitingSince.IsZero() {
		p.waitingSince = time.Now()
	}
}

func (p *pool) noteAnswer() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hasAnswered = true
	p.waitingSince = time.Time{}
}

// wentSilent reports a silence of silenceLimit, once.
func (p *pool) wentSilent() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.hasAnswered || p.waitingSince.IsZero() || time.Since(p.waitingSince) < silenceLimit {
		return false
	}
	p.waitingSince = time.Time{}
	return true
}
