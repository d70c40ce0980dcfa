package risk_test

import (
	"encoding/csv"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/risk"
)

// TestLabelledNames measures the guess on a file of real tools, with a header and
// the tab-separated columns repo, commit, tool and label (read, write or
// destructive). With -v it lists each miss. The bounds guard the figures in
// docs/risk.md against regression.
//
// The rules were tuned on that page's tuning set, on names picked from a dozen or
// so more servers, and on about 290 model-labelled names. Its blind set was
// collected once the rules were fixed, and scored once: before the rules for
// names whose noun comes first were added, and before audit_log became a read. It
// has every tool of each repository below, copied by a model from the
// repository's table of annotations.
//
//	repository                         commit        tools
//	berwickgeek/productive-mcp         4f34281dac17     76
//	CommonNinja/sendraven-mcp-server   0b7de06e819a     77
//	dappros/ethora-mcp-server          1049838012db    108
//	I4cTime/q-ring                     a9e778905d73     44
//	lass-machen/mcp-sevdesk            40348d73b39b     34
//	Pressingly/outline-mcp-server      69d78ca7b66c     37
//	ProductOfAmerica/mcp-server-kicad  140640d2f669    109
//	RekklesNA/ProxmoxMCP-Plus          018925555e6b     68
//	testingbot/mcp-server              a8bbb3e53d5d     59
//
// The rules for noun-first names were written against 10 of the tuning set's
// servers, and then scored on the other 9 (520 tools). They change no figure on
// either part, since those servers hardly have such names. On the 9, 2.3% of
// non-reads score low (5 of 221), 0.7% of reads score high or critical (2 of
// 299), and so do 50.0% of destructive tools (58 of 116). The other rules were
// tuned on all 19, so the 9 are no blind set, and nothing shows that reads scored
// high stay within 1% on other servers.
//
// The reads that are missed have no verb, a verb that writes on other servers, a
// secret as their object, or a label that the name contradicts. They stay medium
// or above, because the other mistake lets a write pass for a read: of the blind
// set's 18 exports, 13 are writes.
func TestLabelledNames(t *testing.T) {
	path := os.Getenv("PLANAPPLY_TOOL_NAMES")
	if path == "" {
		t.Skip("PLANAPPLY_TOOL_NAMES names no file of labelled tools")
	}
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	r := csv.NewReader(file)
	r.Comma, r.FieldsPerRecord = '\t', 4
	rows, err := r.ReadAll()
	require.NoError(t, err)
	require.NotEmpty(t, rows)

	total, low, high := map[string]int{}, map[string]int{}, map[string]int{}
	for _, row := range rows[1:] {
		name, label := row[2], row[3]
		a := risk.Assess(name, risk.Facts{}, nil)
		total[label]++
		if a.Level == risk.Low {
			low[label]++
		} else if a.Level >= risk.High {
			high[label]++
		}
		if (label == "read") != (a.Level == risk.Low) {
			t.Logf("miss: %s is labelled %s, scored %s", name, label, a.Level)
		}
	}
	percent := func(what string, n, of int) float64 {
		p := 100 * float64(n) / float64(of)
		t.Logf("%s: %d of %d, %.1f%%", what, n, of, p)
		return p
	}
	assert.LessOrEqual(t, percent("non-reads scored low", low["write"]+low["destructive"], total["write"]+total["destructive"]), 1.0)
	assert.GreaterOrEqual(t, percent("reads scored low", low["read"], total["read"]), 92.0)
	assert.LessOrEqual(t, percent("reads scored high", high["read"], total["read"]), 1.0)
	assert.GreaterOrEqual(t, percent("destructive scored high", high["destructive"], total["destructive"]), 40.0)
}
