package decide

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
	"github.com/planapply/planapply/risk"
)

// Rules returns the command "planapply rules".
func Rules(a *cli.App) *cobra.Command {
	cmd := a.Command("rules", `Add, list and remove standing rules.

A rule approves matching calls in advance. It covers only low and medium risk,
and never a call that a hook decides or that needs reviewers.`, cobra.NoArgs, func(context.Context, []string) error {
		return cli.Usagef("say what to do: rules add PATTERN, rules list or rules remove ID")
	})
	cmd.AddCommand(rulesAdd(a), rulesList(a), rulesRemove(a))
	return cmd
}

func rulesAdd(a *cli.App) *cobra.Command {
	var (
		s    desk.Scope
		by   cli.Reviewer
		opts approval.RuleOptions
		ttl  cli.SpanFlag
	)
	cmd := a.Command("add PATTERN", `Approve matching low and medium risk calls in advance.

PATTERN matches tool and action names in any letter case, with * and ?. Quote
it, or the shell will expand it.

With any --max, a unit that is not named is capped at 0, and a call that states
no amount is not covered.

A rule belongs to one server and one tenant. In a store that no server has used
yet, it is for "planapply serve". The default store is made if need be.

With --json it prints the rule.`, cli.OneArg("one pattern, in quotes"), func(ctx context.Context, args []string) error {
		if err := registerServerForRule(ctx, &s); err != nil {
			return err
		}
		return s.With(ctx, func(d *desk.Desk) error {
			if len(d.Servers) != 1 {
				var names []string
				for _, srv := range d.Servers {
					names = append(names, srv.Name)
				}
				return cli.Usagef("a rule belongs to one server; give --server with one of %s", strings.Join(names, ", "))
			}
			opts.TTL = ttl.Duration
			rule, err := d.Servers[0].Gate.AddRule(ctx, by.In(s.Tenant.Name), args[0], &opts)
			if err != nil {
				return err
			}
			if level := risk.Assess(rule.Pattern, risk.Facts{}, nil).Level; level >= risk.High {
				a.Err.Say("Note: names like this score as %s risk, and such calls will still ask.", level)
			}
			noteIdleRules(ctx, a, d.Servers[0], []approval.Rule{rule})
			if a.JSON {
				return a.Out.JSON(rule)
			}
			anyone := "anyone with no tenant"
			if s.Tenant.Name != "" {
				anyone = "anyone of that tenant"
			}
			a.Out.Say("Added rule %s to server %s%s. Low and medium risk calls of %s by %s need no approval%s, until %s.",
				terminal.Short(rule.ID), rule.Server, terminal.Around(", tenant ", s.Tenant.Name, ""), rule.Pattern, cmp.Or(rule.Principal, anyone),
				terminal.Around(" up to ", terminal.Amounts(rule.Max), ""), cmp.Or(terminal.Moment(rule.ExpiresAt), "you remove it"))
			return nil
		})
	})
	s.Location.Flags(cmd)
	by.Flags(cmd)
	cli.NameVar(cmd, &s.ServerName, "server", "NAME", "the rule's server, if the store has several")
	cmd.Flags().Var(&s.Tenant, "tenant", "the rule's tenant, if the server has tenants")
	cli.NameVar(cmd, &opts.Principal, "principal", "ID", "cover only this principal's calls")
	cmd.Flags().Var(&ttl, "ttl", "how long the rule lasts, such as 8h or 30d (default: until removed)")
	cmd.Flags().StringToInt64Var((*map[string]int64)(&opts.Max), "max", nil, "cap each call's amount, as `UNIT=N` (repeatable)")
	return cmd
}

// noteIdleRules says which of a server's rules cover nothing.
func noteIdleRules(ctx context.Context, a *cli.App, srv desk.Server, rules []approval.Rule) {
	reasons, err := srv.View.CheckRules(ctx, rules)
	if err != nil {
		a.Err.Say("Note: what the rules cover could not be checked: %s.", cli.FailureOf(err).Message)
	}
	for i, why := range reasons {
		if why != "" {
			a.Err.Say("Note: rule %s covers nothing so far: %s.", terminal.Short(rules[i].ID), why)
		}
	}
}

// registerServerForRule lets a rule come before the first run of serve. It makes
// the default store, whose path nobody can have mistyped, and registers a server
// that is the first in its store or is serve's.
func registerServerForRule(ctx context.Context, s *desk.Scope) (err error) {
	st, err := s.Open(ctx, s.Given() == "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	names, err := approval.Servers(ctx, st)
	if err != nil {
		return err
	}
	serveIsNew := s.ServerName == desk.ServeName && !slices.Contains(names, desk.ServeName)
	if len(names) > 0 && !serveIsNew {
		return nil
	}
	gate, err := approval.New(ctx, &approval.Options{Name: cmp.Or(s.ServerName, desk.ServeName), Store: st, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	return gate.Close()
}

func rulesInForce(ctx context.Context, d *desk.Desk) ([]approval.Rule, error) {
	all := []approval.Rule{}
	for _, srv := range d.Servers {
		rules, err := srv.View.Rules(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, rules...)
	}
	return all, nil
}

func rulesList(a *cli.App) *cobra.Command {
	var s desk.Scope
	cmd := a.Command("list", "List the rules in force.", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		return s.With(ctx, func(d *desk.Desk) error {
			rules, err := rulesInForce(ctx, d)
			switch {
			case err != nil:
				return err
			case a.JSON:
				return a.Out.JSON(rules)
			case len(rules) == 0:
				a.Out.Say("No rules.")
				return nil
			}
			t := terminal.NewTable("ID", "SERVER", "TENANT", "PRINCIPAL", "AUTHOR", "EXPIRES", "MAX", "PATTERN")
			for _, r := range rules {
				expires := "never"
				if !r.ExpiresAt.IsZero() {
					expires = "in " + terminal.Span(time.Until(r.ExpiresAt))
				}
				if r.Exact {
					r.Pattern += " (exact)"
				}
				t.Add(terminal.Short(r.ID), d.Label(r.Server), r.Author.Tenant, cmp.Or(r.Principal, "anyone"), r.Author.ID, expires, terminal.Amounts(r.Max), r.Pattern)
			}
			a.Out.Table(t)
			for _, srv := range d.Servers {
				noteIdleRules(ctx, a, srv, slices.DeleteFunc(slices.Clone(rules), func(r approval.Rule) bool { return r.Server != srv.Name }))
			}
			return nil
		})
	})
	s.Flags(cmd)
	return cmd
}

func rulesRemove(a *cli.App) *cobra.Command {
	var (
		s  desk.Scope
		by cli.Reviewer
	)
	cmd := a.Command("remove ID", `Remove a rule at once.

A unique prefix of the id is enough, and so is the rule's whole pattern.
With --json it prints the rule.`, cli.OneArg("a rule's id"), func(ctx context.Context, args []string) error {
		return s.With(ctx, func(d *desk.Desk) error {
			rules, err := rulesInForce(ctx, d)
			if err != nil {
				return err
			}
			var rule approval.Rule
			var ids []string
			for _, r := range rules {
				byID := args[0] != "" && strings.HasPrefix(r.ID, strings.ToLower(args[0]))
				if byID || strings.EqualFold(r.Pattern, args[0]) {
					rule = r
					ids = append(ids, r.ID)
				}
			}
			if err := desk.Unique("rule", args[0], ids); err != nil {
				return err
			}
			owner := d.Servers[slices.IndexFunc(d.Servers, func(srv desk.Server) bool { return srv.Name == rule.Server })]
			if err := owner.Gate.RevokeRule(ctx, rule.ID, by.In(rule.Author.Tenant)); err != nil {
				return err
			}
			if a.JSON {
				return a.Out.JSON(rule)
			}
			a.Out.Say("Removed rule %s, for %s, from server %s.", terminal.Short(rule.ID), rule.Pattern, rule.Server)
			return nil
		})
	})
	s.Flags(cmd)
	by.NameFlag(cmd)
	return cmd
}
