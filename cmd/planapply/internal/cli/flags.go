package cli

import (
	"errors"
	"math"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
	"github.com/planapply/planapply/internal/ask"
	"github.com/planapply/planapply/risk"
)

// parseSpan reads a Go duration that is not negative, or a number of days.
func parseSpan(s string) (time.Duration, bool) {
	if days, ok := strings.CutSuffix(s, "d"); ok {
		n, err := strconv.ParseUint(days, 10, 32)
		return time.Duration(n) * terminal.Day, err == nil && n <= math.MaxInt64/uint64(terminal.Day)
	}
	d, err := time.ParseDuration(s)
	return d, err == nil && d >= 0
}

// A SpanFlag is a positive length of time, or zero if it was not given.
type SpanFlag struct{ time.Duration }

// Type names the value in the help.
func (*SpanFlag) Type() string   { return "DURATION" }
func (*SpanFlag) String() string { return "" }

// Set parses the value.
func (f *SpanFlag) Set(s string) error {
	d, ok := parseSpan(s)
	if !ok || d == 0 {
		return errors.New("expected a positive duration such as 90s, 15m, 12h or 30d")
	}
	f.Duration = d
	return nil
}

// A TimeFlag is a time, given as such or as an age.
type TimeFlag struct{ time.Time }

// Type names the value in the help.
func (*TimeFlag) Type() string   { return "TIME" }
func (*TimeFlag) String() string { return "" }

// Set parses the value.
func (f *TimeFlag) Set(s string) error {
	if age, ok := parseSpan(s); ok {
		f.Time = time.Now().Add(-age)
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", time.DateOnly} {
		// The zero time would mean "not given", and the store counts nanoseconds in an int64.
		if t, err := time.ParseInLocation(layout, s, time.Local); err == nil && t.Year() >= 1970 && t.Year() <= 2200 {
			f.Time = t
			return nil
		}
	}
	return errors.New("expected an age such as 2h or 7d, a date such as 2026-01-31, or an RFC 3339 time")
}

// A nameFlag refuses the empty value that an unset shell variable leaves,
// which would otherwise widen a command or turn a check off.
type nameFlag struct {
	value *string
	kind  string
}

func (f nameFlag) Type() string   { return f.kind }
func (f nameFlag) String() string { return *f.value }

func (f nameFlag) Set(s string) error {
	if strings.TrimSpace(s) == "" {
		return errors.New("it is empty")
	}
	*f.value = s
	return nil
}

// NameVar adds a string flag that refuses an empty value. kind names the value in the help.
func NameVar(cmd *cobra.Command, value *string, name, kind, usage string) {
	cmd.Flags().Var(nameFlag{value, kind}, name, usage)
}

// A wordsFlag collects a user's own words for the risk scorer.
type wordsFlag struct{ risk.Options }

func (*wordsFlag) Type() string   { return "WORD=CATEGORY" }
func (*wordsFlag) String() string { return "" }

func (f *wordsFlag) Set(s string) error {
	for pair := range strings.SplitSeq(s, ",") {
		word, name, _ := strings.Cut(pair, "=")
		word = strings.TrimSpace(word)
		switch category := risk.Category(strings.ToLower(strings.TrimSpace(name))); category {
		case risk.Read, risk.Write, risk.Delete, risk.Send, risk.Payment, risk.Execute, risk.Access, risk.Unknown:
			if word != "" {
				f.Words[word] = category
				continue
			}
		}
		return errors.New("expected WORD=CATEGORY, with read, write, delete, send, payment, execute, access or unknown")
	}
	return nil
}

// WordFlag adds --word, and returns the options that it fills.
func WordFlag(cmd *cobra.Command) *risk.Options {
	f := &wordsFlag{risk.Options{Words: map[string]risk.Category{}}}
	cmd.Flags().Var(f, "word", "a risk word of your own, such as shred=delete (repeatable)")
	return &f.Options
}

// A Reviewer is who the person at the command says they are.
type Reviewer struct {
	ID    string
	roles []string
}

// NameFlag adds --by.
func (r *Reviewer) NameFlag(cmd *cobra.Command) {
	NameVar(cmd, &r.ID, "by", "NAME", "who you are, for the audit trail (default local:USER)")
}

// Flags adds --by and --role.
func (r *Reviewer) Flags(cmd *cobra.Command) {
	r.NameFlag(cmd)
	cmd.Flags().StringSliceVar(&r.roles, "role", nil, "a `ROLE` that you hold (repeatable)")
}

// In returns the reviewer as a principal of tenant.
func (r *Reviewer) In(tenant string) approval.Principal {
	p := approval.Principal{ID: r.ID, Tenant: tenant, Roles: r.roles}
	if p.ID == "" {
		p.ID = ask.LocalUser()
	}
	return p
}

// CallFlags adds the flags that select calls.
func CallFlags(cmd *cobra.Command, principal, tool *string) {
	NameVar(cmd, principal, "principal", "ID", "only the calls of this principal")
	NameVar(cmd, tool, "tool", "GLOB", "only the calls of these tools")
}

// Loopback reports whether host names this machine.
func Loopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
