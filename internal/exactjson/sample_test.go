package exactjson

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASampleFindsAnOddElementInAnyBlock(t *testing.T) {
	const length = 3 * blockLength
	for _, odd := range []int{2, blockLength - 1, blockLength, 2*blockLength + 1, length - 3} {
		list := "[" + strings.Repeat("0, ", odd) + `["odd"]` + strings.Repeat(", 0", length-odd-1) + "]"
		n, err := ParseSample([]byte(list), 2)
		require.NoError(t, err)
		require.Equal(t, &Sample{Length: length, Indexes: []int{0, 1, odd, length - 2, length - 1}, SkippedValues: length - 5}, n.Sample)
		require.Equal(t, `["odd"]`, string(n.Kids[2].Append(nil)))
	}
}
