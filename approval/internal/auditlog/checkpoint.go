package auditlog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/planapply/planapply/approval/internal/kv"
)

// A Checkpoint is where each chain ended at one moment. The zero value names no chain.
//
// As text it is "v2" and then ",CHAIN:NUMBER:HASH:STAMP" for each chain. The
// first release wrote "v1", with no stamps.
type Checkpoint struct {
	ends map[string]chainEnd
}

type chainEnd struct {
	link
	// stamp tells whether pruning can have reached the event. It is 0 if unknown.
	stamp kv.Instant
}

func (c Checkpoint) String() string {
	parts := []string{"v2"}
	for _, id := range slices.Sorted(maps.Keys(c.ends)) {
		end := c.ends[id]
		parts = append(parts, fmt.Sprintf("%s:%d:%s:%s", id, end.number, end.hash, end.stamp.Key()))
	}
	return strings.Join(parts, ",")
}

var errBadCheckpoint = errors.New("the checkpoint is not one that Verify returned")

// ParseCheckpoint reads the text of a checkpoint. Empty text is the zero value.
func ParseCheckpoint(text string) (Checkpoint, error) {
	if text == "" {
		return Checkpoint{}, nil
	}
	parts := strings.Split(strings.TrimSpace(text), ",")
	fieldCount, known := map[string]int{"v1": 3, "v2": 4}[parts[0]]
	if !known {
		return Checkpoint{}, errBadCheckpoint
	}
	c := Checkpoint{ends: map[string]chainEnd{}}
	for _, part := range parts[1:] {
		fields := strings.Split(part, ":")
		if len(fields) != fieldCount {
			return Checkpoint{}, errBadCheckpoint
		}
		number, err := strconv.ParseInt(fields[1], 10, 64)
		if err != nil || number < 1 || len(fields[2]) != 64 {
			return Checkpoint{}, errBadCheckpoint
		}
		end := chainEnd{link: link{number: number, hash: fields[2]}}
		if fieldCount == 4 {
			end.stamp = kv.InstantIn(fields[3])
			if end.stamp < 0 || end.stamp.Key() != fields[3] {
				return Checkpoint{}, errBadCheckpoint
			}
		}
		c.ends[fields[0]] = end
	}
	return c, nil
}
