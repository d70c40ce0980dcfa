package exactjson

import (
	"bytes"
	"slices"
)

// A Sample says which elements of a long array a [Node] holds.
type Sample struct {
	Length        int   // of the whole array
	Indexes       []int // of the node's Kids in it
	SkippedValues int   // the scalars and empty containers in the other elements
}

// ParseSample is [Parse] for a reader that shows only a few elements of an array,
// since a node takes forty times the room of a small number. It keeps the perEnd
// elements at each end. So that filler hides nothing, it goes on from each end
// until it has perEnd different ones.
func ParseSample(data []byte, perEnd int) (Node, error) { return parse(data, perEnd) }

// Len returns the number of n's members or elements, in Kids or not.
func (n *Node) Len() int {
	if n.Sample != nil {
		return n.Sample.Length
	}
	return len(n.Kids)
}

// Index returns the place of Kids[i] in the whole array.
func (n *Node) Index(i int) int {
	if n.Sample != nil {
		return n.Sample.Indexes[i]
	}
	return i
}

// sample reads the array that comes next, if it is too long to keep whole.
func (p *parser) sample() (Node, bool) {
	if p.perEnd <= 0 {
		return Node{}, false
	}
	length := 0
	var blocks []int
	ahead := p.Scanner
	for ahead.SkipBracket(); ahead.Peek() != ']'; length++ {
		if length%blockLength == 0 {
			blocks = append(blocks, ahead.pos)
		}
		ahead.skipValue()
	}
	if length <= 2*p.perEnd {
		return Node{}, false
	}
	elements := &elementFinder{src: p.src, blocks: blocks, length: length}
	kept := slices.Concat(p.choose(elements, 0, 1), p.choose(elements, length-1, -1))
	slices.Sort(kept)
	kept = slices.Compact(kept)

	n := Node{Kind: Array, Sample: &Sample{Length: length, Indexes: kept}}
	p.SkipBracket()
	for i := range length {
		if next := len(n.Kids); next < len(kept) && kept[next] == i {
			n.Kids = append(n.Kids, p.value())
		} else {
			n.Sample.SkippedValues += p.skipValue()
		}
	}
	p.Peek()
	p.SkipBracket()
	return n, true
}

// choose returns the indexes to keep, going by step from the one at first.
func (p *parser) choose(elements *elementFinder, first, step int) (kept []int) {
	var different [][]byte
	for i := first; i >= 0 && i < elements.length && len(different) < p.perEnd; i += step {
		text := elements.text(i)
		isNew := !slices.ContainsFunc(different, func(other []byte) bool { return bytes.Equal(other, text) })
		if isNew {
			different = append(different, text)
		}
		if isNew || len(kept) < p.perEnd {
			kept = append(kept, i)
		}
	}
	return kept
}

const blockLength = 256 // elements

// An elementFinder reads an array's elements in either direction. It holds one
// block of them at a time, since an offset for each would outweigh a small one.
type elementFinder struct {
	src    []byte
	blocks []int // the offset of each block's first element
	length int

	first int      // the index of held[0]
	held  [][]byte // the texts of one block
}

func (f *elementFinder) text(i int) []byte {
	if i < f.first || i >= f.first+len(f.held) {
		f.first = i - i%blockLength
		f.held = f.held[:0]
		for s := (Scanner{src: f.src, pos: f.blocks[i/blockLength]}); len(f.held) < blockLength && s.Peek() != ']'; {
			f.held = append(f.held, s.ValueText())
		}
	}
	return f.held[i-f.first]
}
