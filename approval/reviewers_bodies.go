package approval

import (
	"context"
	"slices"
	"sync"
)

// CanReview is shown a request's arguments and plan, so a listing needs the body
// of each request that it meets. The hook's answer is never kept, since a right
// can be lost at any time. What it is shown never changes, and is kept.

// A shownCache holds what is shown of waiting requests' bodies, by digest.
// Finished requests are left out, since they can be erased.
type shownCache struct {
	mu     sync.Mutex
	bodies map[string]*body
	size   int
}

const (
	maxCacheBytes  = 32 << 20
	maxCachedBytes = maxCacheBytes / 64
	// cacheOverhead stands for an entry's key and structure.
	cacheOverhead = 384
)

// shownOnly returns what [record.request] reads of b, sharing none of its memory.
func (b *body) shownOnly() *body {
	shown := &body{
		shownArgs: slices.Clone(b.shownArgs), shownEffect: slices.Clone(b.shownEffect),
		shownPreview: slices.Clone(b.shownPreview), brief: slices.Clone(b.brief),
		notes: b.notes, hasNotes: true,
	}
	shown.notes.Details = b.showsDetails() // Without notes, that is told from the effect.
	return shown
}

func (b *body) shownSize() int {
	size := cacheOverhead + len(b.shownArgs) + len(b.shownEffect) + len(b.shownPreview) + len(b.brief)
	for _, path := range slices.Concat(b.notes.Boxed, b.notes.Guessed) {
		size += len(path)
	}
	return size
}

func (c *shownCache) find(r *record) *body {
	if !r.State.Waiting() {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bodies[r.Digest]
}

func (c *shownCache) keep(r *record, whole *body) {
	if !r.State.Waiting() || whole.shownSize() > maxCachedBytes {
		return
	}
	shown := whole.shownOnly()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bodies == nil {
		c.bodies = map[string]*body{}
	}
	if c.bodies[r.Digest] != nil {
		return
	}
	c.size += shown.shownSize()
	// Any order of eviction will do, and a random one cannot be defeated by a long scan.
	for digest, old := range c.bodies {
		if c.size <= maxCacheBytes {
			break
		}
		c.size -= old.shownSize()
		delete(c.bodies, digest)
	}
	c.bodies[r.Digest] = shown
}

// A bodyReader fetches the bodies of some records as they are needed, in order.
// It reads several at once while they are small, to save round trips.
type bodyReader struct {
	reviewers *reviewers
	ahead     []*record
	read      map[string]*body
	atOnce    int
	bytesRead *int
}

func (rv *reviewers) readBodies(records []*record, bytesRead *int) *bodyReader {
	return &bodyReader{reviewers: rv, ahead: records, atOnce: 1, bytesRead: bytesRead}
}

// withBody returns a copy of r with enough of its body to be shown. It returns
// r itself if that is not one of the reader's, or its body is damaged.
func (br *bodyReader) withBody(ctx context.Context, r *record) (*record, error) {
	i := slices.IndexFunc(br.ahead, func(other *record) bool { return other.ID == r.ID })
	if i < 0 {
		return r, nil
	}
	br.ahead = br.ahead[i:]
	shown := new(*r)
	if shown.body = br.reviewers.shown.find(r); shown.body != nil {
		return shown, nil
	}
	if _, done := br.read[r.ID]; !done {
		if err := br.readAhead(ctx); err != nil {
			return nil, err
		}
	}
	shown.body = br.read[r.ID]
	return shown, nil
}

func (br *bodyReader) readAhead(ctx context.Context) error {
	const mostAtOnce, smallRead = 16, 1 << 20
	space := br.reviewers.records.space
	next := br.ahead[:min(len(br.ahead), br.atOnce)]
	keys := make([]string, len(next))
	for i, r := range next {
		keys[i] = space.Keys.Body(r.ID)
	}
	entries, err := space.Store.Get(ctx, keys...)
	if err != nil {
		return err
	}
	br.read = map[string]*body{}
	size := 0
	for i, r := range next {
		size += len(entries[i].Value)
		b := parseBody(entries[i].Value, r.Digest)
		br.read[r.ID] = b
		if b != nil {
			br.reviewers.shown.keep(r, b)
		}
	}
	*br.bytesRead += size
	br.atOnce = min(2*br.atOnce, mostAtOnce)
	if size > smallRead {
		br.atOnce = 1
	}
	return nil
}
