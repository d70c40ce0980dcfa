package reviewui_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/policyfile"
)

func TestFiguresShowWhatAnObservingFileWouldDo(t *testing.T) {
	file := &policyfile.File{Digest: "0123456789abcdef", Observe: true, Hide: []string{"pay"}}
	f := setup(t, approval.Options{Policy: policyfile.Fixed(file)}, nil)
	f.queue(payment{Summary: "one", Cents: 1})
	f.queue(payment{Summary: "two", Cents: 2})

	page := f.page("sam", "/figures")
	assert.Contains(t, page, "Version 01234567 of the policy file only observed 2 calls")
	assert.Contains(t, page, "2 calls that needed a person would have been refused.")
	assert.NotContains(t, f.page("eve", "/figures"), "policy", "another tenant's calls are out of view")
}
