package policy_test

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/internal/policyfile"
)

const limited = `version: 1
mode: enforce
pass: [get_order]
tools:
  - match: [refund]
    rules:
      - then: deny
        when: args.cents > 500
`

// pollTwice looks at the file as a gate would, and returns the second answer.
func pollTwice(file *policy.File) error {
	_ = policyfile.Poll(file)
	time.Sleep(time.Second)
	return policyfile.Poll(file)
}

func TestChangeIsTakenOnceItHasSettled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := save(t, limited)
		file := open(t, path)
		first := file.Digest()
		for _, limit := range []string{"600", "700", "800"} {
			overwrite(t, path, strings.Replace(limited, "500", limit, 1))
			time.Sleep(time.Second)
			require.NoError(t, policyfile.Poll(file))
			require.NoError(t, policyfile.Poll(file))
			require.Equal(t, first, file.Digest(), "it is still being written")
		}
		require.NoError(t, pollTwice(file))
		assert.Equal(t, open(t, path).Digest(), file.Digest())
		assert.NotEqual(t, first, file.Digest())
	})
}

func TestNoPartOfAFileReplacesTheWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := save(t, limited)
		file := open(t, path)
		whole := file.Digest()
		// Cut before its condition, the rule is whole and denies all the more.
		beforeCondition := strings.Index(limited, "\n        when")
		for length := range len(limited) - 1 {
			if length == beforeCondition || length == beforeCondition+1 {
				continue
			}
			overwrite(t, path, limited[:length])
			require.Error(t, pollTwice(file), "%q", limited[:length])
			require.Equal(t, whole, file.Digest())
		}
		overwrite(t, path, "version: 1\nmode: observe\n")
		require.ErrorContains(t, pollTwice(file), "half written")
		require.NoError(t, os.Remove(path))
		require.ErrorIs(t, pollTwice(file), os.ErrNotExist)
		require.Equal(t, whole, file.Digest())

		overwrite(t, path, limited)
		require.NoError(t, policyfile.Poll(file))
		overwrite(t, path, "version: 1\n...\n")
		require.NoError(t, pollTwice(file), "the end marker says that it is meant")
		assert.Empty(t, policyfile.Current(file).Entries)
	})
}

func TestManualReload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := save(t, limited)
		file, err := policy.Open(path, &policy.Options{ManualReload: true})
		require.NoError(t, err)
		overwrite(t, path, strings.Replace(limited, "enforce", "observe", 1))
		require.NoError(t, pollTwice(file))
		require.False(t, policyfile.Current(file).Observe)
		require.NoError(t, file.Reload())
		require.True(t, policyfile.Current(file).Observe)

		overwrite(t, path, strings.Replace(limited, "deny", "deyn", 1))
		require.ErrorContains(t, file.Reload(), "policy.yaml:7:15")
		assert.True(t, policyfile.Current(file).Observe)
	})
}
