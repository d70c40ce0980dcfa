package terminal

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestJSONArrayPrintsWhatJSONDoes(t *testing.T) {
	all := []map[string][]int{{"a": {1, 2}}, {"<\u202e": {}}, {}}
	for n := range len(all) + 1 {
		var whole, streamed strings.Builder
		require.NoError(t, NewPrinter(&whole).JSON(all[:n]))
		require.NoError(t, JSONArray(NewPrinter(&streamed), func(yield func(map[string][]int, error) bool) {
			for _, value := range all[:n] {
				yield(value, nil)
			}
		}))
		require.Equal(t, whole.String(), streamed.String())
	}
}

func TestJSONArrayPrintsEachValueAtOnceAndStaysOpenAfterAnError(t *testing.T) {
	var out strings.Builder
	errBroke := errors.New("the store broke")
	err := JSONArray(NewPrinter(&out), func(yield func(int, error) bool) {
		yield(1, nil)
		require.Equal(t, "[\n  1", out.String())
		yield(0, errBroke)
	})
	require.ErrorIs(t, err, errBroke)
	require.Equal(t, "[\n  1", out.String())
}
