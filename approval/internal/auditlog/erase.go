package auditlog

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// An Erasure removes the text of some events. Write its Ops together with an
// event that has its Receipt and is stamped at NotBefore or later. That event
// then outlasts the others when the log is pruned, and [Log.Verify] takes no
// missing text for erased without it.
type Erasure struct {
	Ops       []store.Op
	Receipt   Receipt
	NotBefore kv.Instant
}

// A Receipt names erased events by their ids. For a rewritten format 1 event it
// has the hash of the entry as rewritten, and for any other the empty string.
type Receipt map[string]string

// Erase adds an entry that has text to an erasure. facts is the JSON object that
// stays of it. Only a format 1 entry, whose one line has both, needs them.
func (l *Log) Erase(into *Erasure, e store.Entry, facts []byte) error {
	var rewrittenHash string
	if IsFormat1(e) {
		var stored envelope
		if err := kv.Decode(e, &stored); err != nil {
			return err
		}
		prev, _ := json.Marshal(map[string]string{"prev": stored.Prev}) // Strings always encode.
		e.Value = withMember(joinObjects(facts, prev), formerHashMember, hashOf(e))
		rewrittenHash = hashOf(e)
	} else {
		firstLine, _, _ := bytes.Cut(e.Value, newline)
		e.Value = bytes.Clone(firstLine) // A slice of it would keep the text in memory.
	}
	if into.Receipt == nil {
		into.Receipt = Receipt{}
	}
	into.Receipt[l.idOf(e)] = rewrittenHash
	into.Ops = append(into.Ops, store.Put(e.Key, e.N, e.Value).If(e.N))
	into.NotBefore = max(into.NotBefore, kv.InstantIn(l.idOf(e))+1)
	return nil
}

// IsErased reports whether an entry has lost its text.
func IsErased(e store.Entry) bool {
	return !bytes.Contains(e.Value, newline) && (formerHash(e) != "" || hasCommitment(e))
}

// IsFormat1 reports whether an entry's text is, or was, part of what its chain hashes.
func IsFormat1(e store.Entry) bool { return !bytes.Contains(e.Value, newline) && !hasCommitment(e) }

func hasCommitment(e store.Entry) bool {
	var stored envelope
	// The words alone can be in the arguments of a format 1 event.
	return bytes.Contains(e.Value, []byte(`"commitment"`)) && json.Unmarshal(e.Value, &stored) == nil && stored.Commitment != ""
}

// formerHashMember ends a rewritten entry, where any other ends with "prev".
const formerHashMember = "was"

// formerHash returns the hash that a rewritten entry claims to have had, or "".
func formerHash(e store.Entry) string {
	const (
		opening = `,"` + formerHashMember + `":"`
		closing = `"}`
		length  = len(opening) + 2*sha256.Size + len(closing)
	)
	tail := e.Value[max(0, len(e.Value)-length):]
	if len(tail) < length || !bytes.HasPrefix(tail, []byte(opening)) || bytes.Contains(e.Value, newline) {
		return ""
	}
	return string(tail[len(opening) : length-len(closing)])
}
