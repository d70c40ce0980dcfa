package desk

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
)

// ServeName is the server name of "planapply serve". It is not the library's
// default, so that serve is no replica of a Go server that shares its store.
const ServeName = "planapply"

// A Scope is the part of a store that a command works on.
type Scope struct {
	Location
	ServerName string
	Tenant     tenantFlag
	// Log is for a command that cannot return the faults that it meets.
	Log *slog.Logger
}

// A tenantFlag tells the empty tenant from all of them.
type tenantFlag struct {
	Name  string
	Given bool
}

func (*tenantFlag) Type() string     { return "NAME" }
func (f *tenantFlag) String() string { return f.Name }

func (f *tenantFlag) Set(s string) error {
	f.Name = s
	f.Given = true
	return nil
}

// ServerFlags adds the flags that select a store and a server.
func (s *Scope) ServerFlags(cmd *cobra.Command) {
	s.Location.Flags(cmd)
	cli.NameVar(cmd, &s.ServerName, "server", "NAME", "only this server of the store")
}

// Flags adds the flags that select a store, a server and a tenant.
func (s *Scope) Flags(cmd *cobra.Command) {
	s.ServerFlags(cmd)
	cmd.Flags().Var(&s.Tenant, "tenant", "only this tenant")
}

// A Server is one of those in the store, seen through a scope.
type Server struct {
	Name string
	Gate *approval.Gate
	View approval.View
}

// A Desk is an open store, with a gate attached to each server in scope.
type Desk struct {
	Scope   *Scope
	Store   OpenStore
	Servers []Server
}

// With runs f on the scope's desk. It creates no store.
func (s *Scope) With(ctx context.Context, f func(*Desk) error) error {
	st, err := s.Open(ctx, false)
	if err != nil {
		return err
	}
	d := &Desk{Scope: s, Store: st}
	if _, err = d.Attach(ctx); err == nil {
		err = f(d)
	}
	for _, srv := range d.Servers {
		err = errors.Join(err, srv.Gate.Close())
	}
	return errors.Join(err, st.Close())
}

// Attach adds the servers that are new since it last ran, and returns them.
func (d *Desk) Attach(ctx context.Context) ([]Server, error) {
	names, err := approval.Servers(ctx, d.Store)
	if err != nil {
		return nil, err
	}
	if only := d.Scope.ServerName; only != "" {
		if !slices.Contains(names, only) {
			return nil, cli.Failf(approval.ErrNotFound, "no server named %q has used the store%s", only, terminal.Around("; it has ", strings.Join(names, ", "), ""))
		}
		names = []string{only}
	}
	known := len(d.Servers)
	for _, name := range names {
		if slices.ContainsFunc(d.Servers, func(s Server) bool { return s.Name == name }) {
			continue
		}
		log := cmp.Or(d.Scope.Log, slog.New(slog.DiscardHandler))
		gate, err := approval.New(ctx, &approval.Options{Name: name, Store: d.Store, Attach: true, Logger: log})
		if err != nil {
			return nil, err
		}
		view := gate.AsOperator()
		if d.Scope.Tenant.Given {
			view = gate.AsReviewer(new(cli.Reviewer).In(d.Scope.Tenant.Name))
		}
		d.Servers = append(d.Servers, Server{name, gate, view})
	}
	return d.Servers[known:], nil
}

// Label returns a server's name where there are several to tell apart.
func (d *Desk) Label(name string) string {
	if len(d.Servers) < 2 {
		return ""
	}
	return name
}

// Find returns the one request whose id starts with prefix, and its server.
func (d *Desk) Find(ctx context.Context, prefix string) (Server, approval.Request, error) {
	var owner Server
	var ids []string
	for _, srv := range d.Servers {
		found, err := srv.View.Find(ctx, strings.ToLower(prefix))
		if err != nil {
			return Server{}, approval.Request{}, err
		}
		if len(found) > 0 {
			owner = srv
			ids = append(ids, found...)
		}
	}
	if err := Unique("request", prefix, ids); err != nil {
		return Server{}, approval.Request{}, err
	}
	r, err := owner.View.Get(ctx, ids[0])
	return owner, r, err
}

// Unique returns an error unless prefix matched exactly one id.
func Unique(what, prefix string, ids []string) error {
	switch len(ids) {
	case 0:
		return cli.Failf(approval.ErrNotFound, "no %s matches %q", what, prefix)
	case 1:
		return nil
	}
	return cli.Usagef("%q matches more than one %s: %s", prefix, what, strings.Join(ids, ", "))
}
