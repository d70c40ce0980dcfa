package safetext

import (
	"slices"
	"sort"

	"github.com/planapply/planapply/internal/exactjson"
)

// A portion is the number of lines that one child of a block gets.
type portion struct {
	index int
	lines int
}

// share divides room lines among b's children. The portions are in the
// children's order, and a child that gets no line has none.
func share(b *block, room int) []portion {
	if len(b.kids) > room {
		return sample(b, room)
	}
	used := func(level int) (lines int) {
		for i := range b.kids {
			lines += min(b.kids[i].lines, level)
		}
		return lines
	}
	// Each child gets up to level lines, and the first that need more share the rest.
	level := sort.Search(room, func(level int) bool { return used(level+1) > room })
	spare := room - used(level)
	portions := make([]portion, len(b.kids))
	for i := range b.kids {
		portions[i] = portion{index: i, lines: min(b.kids[i].lines, level)}
		if b.kids[i].lines > level && spare > 0 {
			portions[i].lines++
			spare--
		}
	}
	return portions
}

// sample chooses among more children than there are lines. It takes them from
// both ends in turn, so that nothing is hidden just by coming last. It first
// passes over values that it has already taken, so that filler hides nothing.
func sample(b *block, room int) []portion {
	most := 1
	if b.node.Kind == exactjson.Array {
		most = (room + 1) / 2 // A few whole records say more than a line of each.
	}
	var portions []portion
	for _, skipRepeats := range []bool{true, false} {
		for turn := 0; turn < len(b.kids) && room > 0; turn++ {
			i := turn / 2
			if turn%2 == 1 {
				i = len(b.kids) - 1 - i
			}
			taken := slices.ContainsFunc(portions, func(p portion) bool {
				return p.index == i || skipRepeats && sameValue(b.kids[p.index].node, b.kids[i].node)
			})
			if !taken {
				lines := min(b.kids[i].lines, most, room)
				portions = append(portions, portion{index: i, lines: lines})
				room -= lines
			}
		}
	}
	slices.SortFunc(portions, func(x, y portion) int { return x.index - y.index })
	return portions
}

func sameValue(a, b *exactjson.Node) bool {
	if a.Kind != b.Kind || a.Text != b.Text || len(a.Kids) != len(b.Kids) {
		return false
	}
	for i := range a.Kids {
		if a.Kids[i].Key != b.Kids[i].Key || !sameValue(&a.Kids[i], &b.Kids[i]) {
			return false
		}
	}
	return true
}
