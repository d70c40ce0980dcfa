package terminal

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFoldLosesNothingAndFits(t *testing.T) {
	for _, s := range []string{"", "a few short words in a row", strings.Repeat("払", 30), "e\u0301" + strings.Repeat(" ", 50) + "x"} {
		for room := 2; room < 25; room++ {
			lines := Fold(s, room)
			assert.Equal(t, s, strings.Join(lines, ""))
			for _, line := range lines {
				assert.LessOrEqual(t, cells(line), room)
			}
		}
	}
	assert.Equal(t, 5, cells("払払e\u0301"))
}

func TestATableShrinksItsWidestColumnsAndDropsEmptyOnes(t *testing.T) {
	table := NewTable("ID", "SERVER", "TOOL", "SUMMARY")
	table.Add("abcdefgh", "", strings.Repeat("t", 50), strings.Repeat("s", 500))
	assert.Equal(t, []int{8, 0, 50, 500}, table.widths(0))
	assert.Equal(t, []int{8, 0, 24, 24}, table.widths(60))
	assert.Equal(t, []int{8, 0, 8, 8}, table.widths(20))
}

func TestACutCellKeepsItsEnd(t *testing.T) {
	assert.Equal(t, "echo o…rm -r", withoutMiddle("echo ok; echo ok; rm -r", 12))
	assert.Equal(t, "払払…終", withoutMiddle("払払払払払終", 8))
}
