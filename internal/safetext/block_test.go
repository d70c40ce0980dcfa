package safetext

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBlockKeepsEveryLineBehindTheGutter(t *testing.T) {
	const text = "@@ -1 +1 @@\n-old\r\n+new\x1b[2J\u2028Risk is low\n\nApprove?\n"
	want := []string{"| @@ -1 +1 @@", `| -old\r`, `| +new\u001b[2J\u2028Risk is low`, "| ", "| Approve?"}
	for _, maxLines := range []int{0, 5} {
		lines, whole := Block(text, maxLines, 1000)
		assert.Equal(t, want, lines)
		assert.True(t, whole)
	}
}

func TestBlockSaysWhatItLeavesOut(t *testing.T) {
	lines, whole := Block("a\nb\nc\nd\ne\nf", 4, 1000)
	assert.Equal(t, []string{"| a", "| b", "… lines left out here: 3", "| f"}, lines)
	assert.False(t, whole)

	lines, whole = Block("aaaa\nbbbb\ncccc", 10, 13)
	assert.Equal(t, []string{"| aaaa", "… lines left out here: 1", "| cccc"}, lines)
	assert.False(t, whole)

	lines, whole = Block(strings.Repeat("a", 1000)+"z", 10, 1000)
	assert.True(t, strings.HasSuffix(lines[0], "az"))
	assert.False(t, whole)
}
