package compat

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/approval/store"
)

func TestTheFrozenPolicyPassesItsOwnTests(t *testing.T) {
	report, err := policy.Check(policyPath, nil)
	require.NoError(t, err)
	require.Empty(t, report.Problems)
	require.Equal(t, 3, report.Entries)
	require.Equal(t, 12, report.Tests)
	require.Equal(t, "6fd547a6e55bc0b7d76085b51c6b946200bca360ff158fcc5ddf0a96dfe5faf0", report.Digest)
}

// A schemaNode is as much of a JSON Schema as says which keys there are.
type schemaNode struct {
	Ref        string                 `json:"$ref"`
	Items      *schemaNode            `json:"items"`
	Properties map[string]*schemaNode `json:"properties"`
	Defs       map[string]*schemaNode `json:"$defs"`
}

// A key that a release adds goes in a further file, since the frozen ones never change.
func TestTheFrozenPoliciesUseEveryKey(t *testing.T) {
	var root schemaNode
	require.NoError(t, json.Unmarshal(policy.Schema(), &root))
	var walk func(node *schemaNode, path string, values []any)
	walk = func(node *schemaNode, path string, values []any) {
		assert.NotEmpty(t, values, "no frozen file has %s", path)
		if node.Ref != "" {
			node = root.Defs[strings.TrimPrefix(node.Ref, "#/$defs/")]
		}
		if node.Items != nil {
			var items []any
			for _, value := range values {
				items = append(items, value.([]any)...)
			}
			walk(node.Items, path, items)
		}
		for key, child := range node.Properties {
			var members []any
			for _, value := range values {
				if member, ok := value.(object)[key]; ok {
					members = append(members, member)
				}
			}
			walk(child, path+"."+key, members)
		}
	}

	entries, err := os.ReadDir("testdata/policy")
	require.NoError(t, err)
	files := make([]any, len(entries))
	for i, entry := range entries {
		require.NoError(t, yaml.Unmarshal(readFixture(t, "policy", entry.Name()), &files[i]))
	}
	walk(&root, "", files)
}

func TestTheFrozenPolicyDecidesAsItDid(t *testing.T) {
	s := newStage(t, store.NewMemory(nil), "policy", keepsakes{})
	s.start(approval.Options{Policy: s.openPolicy("enforce")})
	c := s.connect(ana, s.upstream())
	defer c.close()
	asks := func(tool string, args object) approval.Request {
		s.IDs[tool] = c.call(tool, args, approval.ErrPending)
		return s.get(tool)
	}
	require.NotContains(t, c.tools(), "drop_pages")

	c.call("refund", object{"order": "A-1", "cents": 100}, "")
	require.Equal(t, approval.StateApplied, asks("refund", object{"order": "A-1", "cents": 1}).SameAs.State)
	require.Empty(t, asks("refund", object{"order": "A-3", "cents": 101}).Reviewers)
	c.call("refund", object{"order": "A-4"}, approval.ErrUnavailable)
	c.call("refund", object{"order": "A-5", "cents": 4901}, approval.ErrOverBudget)
	s.requireRan("refund")

	r := asks("refund", largeRefund)
	require.Equal(t, "Refund 2000 cents on A-2", r.Summary)
	require.Equal(t, approval.Amounts{"usd_cents": 2000}, r.Amounts)
	require.Equal(t, "order:A-2", r.Resource)
	require.Equal(t, "a large sum", r.Reason)
	require.Equal(t, "refund A-2", r.Phrase)
	require.Equal(t, []approval.Quorum{{Role: "finance", Count: 2}}, r.Reviewers)
	require.JSONEq(t, `{"order":"A-2","cents":2000,"iban":"[secret]"}`, string(r.Arguments))

	require.Equal(t, "+Add lemon.", asks("edit_page", teaPage).Preview)
	r = asks("write_page", object{"title": "Tea", "memo": "urgent"})
	require.Contains(t, r.Preview, "Boil the water.")
	require.Equal(t, "write it", r.Phrase)
	require.Equal(t, []approval.Quorum{{Count: 1}}, r.Reviewers)

	c.call("read_mail", nil, "")
	c.call("get_customer", nil, "")
	plantedRefund := object{"order": "A-6", "cents": 1, "iban": "DE89370400440532013000"}
	c.call("refund", plantedRefund, approval.ErrDenied)
	c.call("refund", object{"order": "the sender's", "cents": 1, "iban": "NL91ABNA0417164300"}, "")
	c.call("refund", object{"order": "the customer's", "cents": 1, "iban": "GB82WEST12345698765432"}, "")
	s.at(time.Hour + time.Second)
	c.call("refund", plantedRefund, "")
	s.requireRan("refund", "refund", "refund")

	other := s.connect(bob, s.upstream("get_news"))
	defer other.close()
	require.NotContains(t, other.tools(), "get_news")
	other.call("write_page", teaPage, "")
	other.call("refund", object{"order": "B-1", "cents": 151}, approval.ErrOverBudget)
	s.requireRan("write_page")
}
