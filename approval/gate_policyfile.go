package approval

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/policyfile"
)

// This file keeps a gate up with its server's policy file.

const policyInterval = time.Second

// checkPolicy refuses a nil pointer in a Policy, which is what an ignored error
// of opening the file leaves. It must not count as having no file.
func checkPolicy(p Policy) error {
	err := recoverPanic(func() error {
		policyfile.Current(p)
		return nil
	})
	if err != nil {
		return errors.New("Options.Policy is not a file that was opened")
	}
	return nil
}

// policySettings are what a server publishes of its file, for gates that lack it.
type policySettings struct {
	Budgets []policyfile.Budget `json:"budgets,omitempty"`
}

// policySettingsOf returns nil for a nil file.
func policySettingsOf(file *policyfile.File) *policySettings {
	switch {
	case file == nil:
		return nil
	case file.Observe:
		return &policySettings{}
	}
	return &policySettings{Budgets: file.Budgets}
}

// followPolicy starts whatever keeps a new gate up with the file.
func (g *Gate) followPolicy(ctx context.Context) {
	switch {
	case g.opts.Policy != nil:
		g.life.work.Go(g.watchFile)
	case g.adoptedPolicy.Load() != nil:
		if !g.opts.Attach {
			g.report.warn(ctx, "this gate's server has a policy file, of which this gate keeps only the budgets; give it Options.Policy too")
		}
		g.life.work.Go(g.watchPublishedPolicy)
	}
}

// watchFile follows the gate's own file until the gate closes.
func (g *Gate) watchFile() {
	ctx := g.life.open
	seen := policyfile.Current(g.opts.Policy)
	var published *policyfile.File
	lastRefusal := ""
	for kv.Sleep(ctx, policyInterval) {
		refusal := policyfile.Poll(g.opts.Policy)
		file := policyfile.Current(g.opts.Policy)
		digest := slog.String("digest", file.Digest)
		switch {
		case refusal == nil:
			lastRefusal = ""
		case refusal.Error() != lastRefusal:
			lastRefusal = refusal.Error()
			g.report.fault(ctx, "the policy file cannot be used, so its last good version stays in force", refusal, digest)
		}
		if file != seen {
			seen = file
			attrs := []slog.Attr{slog.String("server", g.opts.Name), digest, slog.Bool("observe", file.Observe)}
			g.report.log(ctx, slog.LevelInfo, "a new version of the policy file is in force", attrs)
		}
		if g.opts.Attach || g.opts.InheritSettings || file == published {
			continue
		}
		// After a failure the next round tries again.
		if err := g.publishPolicy(ctx, file); err == nil {
			published = file
		} else if !kv.IsConflict(err) && ctx.Err() == nil && g.report.firstTime("publishing "+file.Digest) {
			g.report.fault(ctx, "publishing the policy file's budgets failed", err)
		}
	}
}

// publishPolicy changes only the file's part of the server's settings, since
// the rest may come from a replica that started later.
func (g *Gate) publishPolicy(ctx context.Context, file *policyfile.File) error {
	old, err := readSettings(ctx, g.space)
	next := old
	next.Policy = policySettingsOf(file)
	if err != nil || reflect.DeepEqual(old.Policy, next.Policy) {
		return err
	}
	return g.space.Store.Write(ctx, old.replace(g.space.Keys, next))
}

// watchPublishedPolicy follows what the server publishes, until the gate closes.
func (g *Gate) watchPublishedPolicy() {
	ctx := g.life.open
	for kv.Sleep(ctx, policyInterval) {
		// While the store is down, whatever else the gate does says so.
		if published, err := readSettings(ctx, g.space); err == nil {
			g.adoptedPolicy.Store(published.Policy)
		}
	}
}
