package quorum_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/planapply/planapply/approval/internal/quorum"
)

func TestMissing(t *testing.T) {
	type quorums = []quorum.Quorum
	finance := quorum.Quorum{Role: "finance", Count: 1}
	legal := quorum.Quorum{Role: "legal", Count: 1}
	security := quorum.Quorum{Role: "security", Count: 1}
	anyTwo := quorum.Quorum{Count: 2}
	cases := map[string]struct {
		needed  quorums
		voters  [][]string
		missing quorums
	}{
		"nothing is needed":             {voters: [][]string{{"finance"}}},
		"nobody has voted":              {needed: quorums{finance, anyTwo}, missing: quorums{finance, anyTwo}},
		"another role":                  {needed: quorums{finance}, voters: [][]string{{"legal"}, {"Finance"}}, missing: quorums{finance}},
		"one of two":                    {needed: quorums{{Role: "finance", Count: 2}}, voters: [][]string{{"finance", "finance"}}, missing: quorums{finance}},
		"more than enough":              {needed: quorums{finance}, voters: [][]string{{"finance"}, {"finance"}}},
		"one person fills one role":     {needed: quorums{finance, legal}, voters: [][]string{{"finance", "legal"}}, missing: quorums{legal}},
		"a role counts as anyone too":   {needed: quorums{finance, anyTwo}, voters: [][]string{{"finance"}, nil}},
		"anyone does not fill the role": {needed: quorums{finance, anyTwo}, voters: [][]string{nil, nil}, missing: quorums{finance}},
		"two voters must move over": {
			needed: quorums{finance, legal, security},
			voters: [][]string{{"finance", "legal"}, {"legal", "security"}, {"finance"}},
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.missing, quorum.Missing(c.needed, c.voters))
			slices.Reverse(c.voters)
			assert.Equal(t, c.missing, quorum.Missing(c.needed, c.voters), "in the opposite order")
		})
	}
}
