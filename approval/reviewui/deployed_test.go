package reviewui_test

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/pgstore"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/pgtest"
)

// postgres is the store of the fixtures that TestOnPostgresBehindAProxy makes.
var postgres store.Store

// TestOnPostgresBehindAProxy runs other tests again as a site would be deployed.
func TestOnPostgresBehindAProxy(t *testing.T) {
	s, err := pgstore.Open(t.Context(), pgtest.URL(t), nil)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	postgres = s
	for name, test := range map[string]func(*testing.T){
		"approve": TestReadAndApprove, "reject": TestRejectAndOverrule, "quorum": TestQuorumAndPhrase, "resolve": TestResolve,
		"rules": TestRules, "API": TestAPIDecisions, "API rules": TestAPIRules, "API events": TestAPIEventsPage,
		"guards": TestOnlyADeliberatePostDecides, "view": TestOutOfViewReadsAsAbsent, "tenants": TestAllTenants,
		"inbox": TestTheInboxIsSearchedCountedAndPaged, "next": TestADecisionLeadsToTheNextRequest, "reason": TestAReasonIsKeptAsTyped,
		"several": TestSeveralAreConfirmedAndDecidedAsListed, "API several": TestAPIDecidesSeveralEachByItself,
		"offers": TestNoFormIsOfferedThatWouldBeRefused, "repeats": TestRepeatsAndEndingsAreShown, "batch": TestABatchIsOneRowWhoseItemsCanBeLeftOut,
		"twice": TestAFormSentTwiceCountsOnce, "promised": TestABudgetSaysWhatIsPromised,
	} {
		t.Run(name, test)
	}
}

// deploy gives a fixture of TestOnPostgresBehindAProxy that store, and a real
// proxy that strips the prefix. It leaves any other as it is.
func (f *fixture) deploy(opts *approval.Options) {
	direct := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { f.handler.ServeHTTP(w, r) })
	f.front = direct
	if !strings.HasPrefix(f.Name(), "TestOnPostgresBehindAProxy/") {
		return
	}
	opts.Store = postgres
	opts.Name = rand.Text()
	backend := httptest.NewServer(direct)
	f.Cleanup(backend.Close)
	target, err := url.Parse(backend.URL)
	require.NoError(f, err)
	f.prefix = "/tools/review"
	f.front = http.StripPrefix(f.prefix, httputil.NewSingleHostReverseProxy(target))
}
