package policyfile_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/planapply/planapply/internal/policyfile"
)

func TestFirstMatchingEntryWins(t *testing.T) {
	f := &policyfile.File{Entries: []*policyfile.Entry{
		{Match: []string{"refund_all"}},
		{Match: []string{"refund_*", "Kill"}},
		{Match: []string{"refund_one", "kill", "löschen"}},
	}}
	for tool, want := range map[string]int{
		"refund_all": 0, "REFUND_ALL": 0, "refund_one": 1, "kill": 1, "LÖSCHEN": 2, "\u212aill": -1, "refund": -1,
	} {
		assert.Equal(t, want, slices.Index(f.Entries, f.Entry(tool)), tool)
	}
}

func TestPasses(t *testing.T) {
	f := &policyfile.File{
		Pass:    []string{"get_*", "drop_cache"},
		Entries: []*policyfile.Entry{{Match: []string{"get_secret"}}},
	}
	assert.True(t, f.Passes("get_note", false))
	assert.False(t, f.Passes("get_and_delete", true), "a glob skips a dangerous tool")
	assert.True(t, f.Passes("drop_cache", true), "an exact name passes one")
	assert.False(t, f.Passes("get_secret", false), "an entry comes first")
	assert.False(t, f.Passes("list_notes", false))
}

func TestObservingFileEnforcesNothing(t *testing.T) {
	f := &policyfile.File{Observe: true, Pass: []string{"a"}, Hide: []string{"b"}, Entries: []*policyfile.Entry{{Match: []string{"c"}}}}
	enforced := policyfile.Current(policyfile.Fixed(f)).Enforced()
	assert.False(t, enforced.Passes("a", false))
	assert.False(t, enforced.Hides("b"))
	assert.Nil(t, enforced.Entry("c"))
	assert.True(t, f.Hides("b"))
}
