package identifier

// A Marker gives the marks of content: the keys of every identifier in it, in
// any of its spellings. One marker reads all the fields of a result.
type Marker struct {
	mark    func(key string) bool
	stopped bool
	// yield is [Marker.markAll], bound once so that a field costs no allocation.
	yield func(Identifier)
}

// NewMarker returns a marker that calls mark with each key, until that returns
// false. A key may come more than once.
func NewMarker(mark func(key string) bool) *Marker {
	m := &Marker{mark: mark}
	m.yield = m.markAll
	return m
}

// Read marks content. The time taken is linear, and the memory is bounded.
func (m *Marker) Read(content string) {
	if len(content) <= maxSpacedPath {
		has := classesIn(content)
		if has&telling == 0 {
			return // Most fields of a record end here.
		}
		if has&slash != 0 && has&space != 0 {
			m.readWhole(content)
		}
	}
	for piece := range pieces(content) {
		if m.stopped {
			return
		}
		search(piece, scope{marksOnly: true}, m.yield)
	}
}

// readWhole marks a field that is one value. Only the field's own ends show where
// a path such as "/2026 Taxes" ends.
func (m *Marker) readWhole(field string) {
	if id, ok := Whole(field); ok {
		m.markAll(id)
	}
}

func (m *Marker) markAll(id Identifier) {
	m.stopped = m.stopped || !m.mark(id.Key)
	for _, key := range id.marks {
		m.stopped = m.stopped || !m.mark(key)
	}
	for _, part := range id.Parts {
		m.markAll(part)
	}
}
