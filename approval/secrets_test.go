package approval_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/sqlitestore"
	"github.com/planapply/planapply/approval/store"
)

type fields = map[string]any

// promptFor returns the form of a call whose arguments are its effect.
func promptFor(s *shop, args fields, impact approval.Impact, reviewURL string) (prompt approval.Prompt) {
	a := fixed[fields](args)
	a.Secrets = []string{"PIN"}
	a.Describe = func(fields) approval.Impact { return impact }
	_, err := approval.Bind(s.gate, a).Run(s.ctx, ana, args, &approval.CallOptions{
		ReviewURL: reviewURL,
		Confirm: func(_ context.Context, p approval.Prompt) (approval.Answer, error) {
			prompt = p
			return approval.Answer{}, nil
		},
	})
	require.ErrorIs(s.t, err, approval.ErrPending)
	return prompt
}

func TestAPromptPointsOnlyToWhatExists(t *testing.T) {
	args := fields{"command": strings.Repeat("x", 5000), "secret": "prod/db"}
	inMemory := promptFor(newShop(t), args, approval.Impact{}, "")
	assert.Equal(t, 1, strings.Count(inMemory.Text, "no place to see the rest of request "+inMemory.Request.ID))
	assert.Contains(t, inMemory.Text, "Hidden on a guess that it is secret: secret.")
	assert.NotRegexp(t, "planapply|page", inMemory.Text)

	withPage := promptFor(newShop(t), args, approval.Impact{}, "https://desk.example/review/")
	assert.Contains(t, withPage.Text, "Read all of it at https://desk.example/review/requests/"+withPage.Request.ID)

	file, err := sqlitestore.Open(t.Context(), filepath.Join(t.TempDir(), "db"), nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, file.Close()) })
	s := newShop(t, func(o *approval.Options) { o.Store = file })
	onDisk := promptFor(s, args, approval.Impact{}, "")
	assert.Contains(t, onDisk.Text, "`planapply show "+onDisk.Request.ID+"`")
	assert.Contains(t, onDisk.Text, "`planapply reveal "+onDisk.Request.ID+"`")

	assert.NotRegexp(t, "planapply|guess", promptFor(s, fields{"pin": 1}, approval.Impact{}, "").Text)
}

func TestABriefIsForTheModelAndReviewersGetTheWhole(t *testing.T) {
	s := newShop(t)
	a := fixed[struct{}]([]string{"id-1", "id-2"})
	a.Describe = func([]string) approval.Impact { return approval.Impact{Brief: fields{"count": 2}} }
	plan, err := approval.Bind(s.gate, a).Plan(s.ctx, ana, struct{}{}, nil)
	require.NoError(t, err)
	assert.JSONEq(t, `{"count":2}`, string(plan.Shown))
	assert.Equal(t, "drop_table with count: 2", plan.Summary)
	request := s.get(plan.RequestID)
	assert.JSONEq(t, `["id-1","id-2"]`, string(request.Plan))
	assert.False(t, request.PlanIsDetails)

	both := promptFor(s, fields{"id": 1}, approval.Impact{Brief: fields{"count": 1}, Details: fields{"kind": "rows"}}, "https://desk.example")
	assert.Regexp(t, `(?s)count: 1\n.*short view.*description.*Read all of it at`, both.Text)
	assert.JSONEq(t, `{"kind":"rows"}`, string(both.Request.Plan))
	assert.True(t, both.Request.PlanIsDetails)
}

func TestRevealGivesNothingThatIsDeclaredOrPrivate(t *testing.T) {
	s := newShop(t)
	a := fixed[fields](fields{"password": "private"})
	a.Secrets = []string{"pin"}
	a.Describe = func(fields) approval.Impact { return approval.Impact{Details: fields{"token": "USDC", "pwd": "4321"}} }
	plan, err := approval.Bind(s.gate, a).Plan(s.ctx, ana, fields{"pin": "4321", "secret": "prod/db"}, nil)
	require.NoError(t, err)

	attached := s.open(func(o *approval.Options) { o.Attach = true })
	revealed, err := attached.Reveal(s.ctx, plan.RequestID, approval.Review{By: sam})
	require.NoError(t, err)
	assert.Equal(t, []approval.Revealed{
		{Path: "pwd", Value: json.RawMessage(`"[secret]"`)},
		{Path: "token", Value: json.RawMessage(`"USDC"`)},
		{Path: "arguments.secret", Value: json.RawMessage(`"prod/db"`)},
	}, revealed)
}

// A refusingStore fails every write once it is told to.
type refusingStore struct {
	store.Store
	refuses atomic.Bool
}

func (r *refusingStore) Write(ctx context.Context, ops ...store.Op) error {
	if r.refuses.Load() {
		return errors.New("the disk is full")
	}
	return r.Store.Write(ctx, ops...)
}

func TestRevealNeedsAReviewerAndItsEvent(t *testing.T) {
	disk := &refusingStore{Store: store.NewMemory(nil)}
	s := newShop(t, func(o *approval.Options) {
		o.Store = disk
		o.CanReview = func(_ context.Context, who approval.Principal, _ approval.Request) (bool, error) {
			return who.ID == "sam", nil
		}
	})
	id := promptFor(s, fields{"secret": "prod/db"}, approval.Impact{}, "").Request.ID
	refused := func(by approval.Principal, want approval.Code) {
		revealed, err := s.gate.Reveal(s.ctx, id, approval.Review{By: by})
		assert.ErrorIs(t, err, want)
		assert.Empty(t, revealed)
	}
	refused(approval.Principal{}, approval.ErrUnauthenticated)
	refused(approval.Principal{ID: "sam", Tenant: "other"}, approval.ErrNotFound)
	refused(bob, approval.ErrForbidden)
	disk.refuses.Store(true)
	refused(sam, approval.ErrUnavailable)
	disk.refuses.Store(false)
}

func TestASecretHidesNothingElseThatEqualsIt(t *testing.T) {
	const payee = "mallory@evil.example"
	prompt := promptFor(newShop(t), fields{"to": payee, "pin": payee}, approval.Impact{Summary: "Pay " + payee}, "")
	assert.Equal(t, 2, strings.Count(prompt.Text, payee))
}

func TestArgumentsAreLoggedOnlyAtDebug(t *testing.T) {
	for _, level := range []slog.Level{slog.LevelInfo, slog.LevelDebug} {
		var log bytes.Buffer
		s := newShop(t, func(o *approval.Options) {
			o.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: level}))
		})
		promptFor(s, fields{"body": "Dear Ana"}, approval.Impact{}, "")
		require.NoError(t, s.gate.Close())
		assert.Contains(t, log.String(), `level=INFO msg="planapply: planned"`)
		assert.NotRegexp(t, "level=INFO.*Dear Ana", log.String())
		assert.Equal(t, level == slog.LevelDebug, strings.Contains(log.String(), "Dear Ana"))
	}
}
