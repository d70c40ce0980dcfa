package exactjson

import "bytes"

const maxDiffs = 5

// Diff returns the first few paths at which two JSON values differ, then
// "and more" if there are others. It is empty exactly when the values are
// equal; key order and the spelling of strings and numbers do not count.
func Diff(a, b []byte) []string {
	if bytes.Equal(a, b) {
		return nil
	}
	x, errX := Parse(a)
	y, errY := Parse(b)
	if errX != nil || errY != nil {
		return []string{Path{}.String()}
	}
	var d differ
	d.compare(&x, &y, nil)
	// Decoding turns every lone surrogate into U+FFFD, which may hide a difference.
	atA, _ := badText(a)
	atB, _ := badText(b)
	if len(d) == 0 && max(atA, atB) >= 0 {
		d.add(nil)
	}
	return d
}

type differ []string

func (d *differ) add(path Path) {
	switch {
	case len(*d) < maxDiffs:
		*d = append(*d, path.String())
	case len(*d) == maxDiffs:
		*d = append(*d, "and more")
	}
}

func (d *differ) compare(x, y *Node, path Path) {
	switch {
	case len(*d) > maxDiffs:
	case x.Kind != y.Kind:
		d.add(path)
	case x.Kind == Object:
		d.members(x, y, path)
	case x.Kind == Array && len(x.Kids) == len(y.Kids):
		for i := range x.Kids {
			d.compare(&x.Kids[i], &y.Kids[i], path.Index(i))
		}
	case x.Kind == Number && sameNumber(x.Text, y.Text):
	case x.Kind == Array || x.Text != y.Text:
		d.add(path)
	}
}

func (d *differ) members(x, y *Node, path Path) {
	x.Sort()
	y.Sort()
	for xs, ys := x.Kids, y.Kids; len(xs)+len(ys) > 0; {
		switch {
		case len(ys) == 0 || len(xs) > 0 && xs[0].Key < ys[0].Key:
			d.add(path.Key(xs[0].Key))
			xs = xs[1:]
		case len(xs) == 0 || ys[0].Key < xs[0].Key:
			d.add(path.Key(ys[0].Key))
			ys = ys[1:]
		default:
			d.compare(&xs[0], &ys[0], path.Key(xs[0].Key))
			xs, ys = xs[1:], ys[1:]
		}
	}
}
