// Package auditlog stores events so that an edit shows. [Log.Write] adds
// events in the same write as what they describe, and [Log.Verify] checks them.
//
// Events form chains. Each holds the hash of the one before it, and a head
// holds the hash of the last. A chain belongs to one process and to one write
// at a time, so writers never wait for each other.
//
// The package does not know what an event says. It takes two JSON objects: the
// facts, which last, and the text, which may be erased. A format 2 entry is
//
//	{FACTS, "commitment": SHA-256 of the next line, "prev": HASH}
//	{TEXT, "salt": RANDOM}
//
// and the chain hashes the first line only. So the second can be removed
// without changing a link, and the salt goes with it, which keeps the
// commitment from confirming a guess. A format 1 entry is a single line,
// {FACTS, TEXT, "prev": HASH}. Erasing rewrites it as
// {FACTS, "prev": HASH, "was": HASH}, and its chain goes on from the hash that
// it claims to have had, which nothing can check.
package auditlog

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// An Event is what the log is given. Facts and Text are JSON objects on one
// line each. Facts is not empty, and has "request_id" if RequestID is set.
type Event struct {
	// ID comes from [Entries.NextID].
	ID        string
	RequestID string
	Facts     []byte
	Text      []byte
	// Receipt is set on the event that records an [Erasure].
	Receipt Receipt
}

// A link is a place in a chain: an event's number, from 1, and its hash.
type link struct {
	number int64
	hash   string
}

// envelope is what the log itself reads of an entry's first line.
type envelope struct {
	RequestID  string  `json:"request_id"`
	Commitment string  `json:"commitment"`
	Prev       string  `json:"prev"`
	Receipt    Receipt `json:"erases"`
}

var newline = []byte{'\n'}

// encode returns the entry's value for an event that follows the hash prev.
func (e Event) encode(format int, prev string) []byte {
	if format == 1 {
		return withMember(joinObjects(e.Facts, e.Text), "prev", prev)
	}
	text := withMember(e.Text, "salt", rand.Text())
	value := withMember(e.Facts, "commitment", commitTo(text))
	if len(e.Receipt) > 0 {
		receipt, _ := json.Marshal(map[string]Receipt{"erases": e.Receipt}) // Strings always encode.
		value = joinObjects(value, receipt)
	}
	value = withMember(value, "prev", prev)
	value = append(value, newline...)
	return append(value, text...)
}

func commitTo(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// withMember returns a copy of a JSON object with one more member, whose name
// and value need no escaping.
func withMember(object []byte, name, value string) []byte {
	return joinObjects(object, []byte(`{"`+name+`":"`+value+`"}`))
}

// joinObjects returns one JSON object with the members of both.
func joinObjects(first, second []byte) []byte {
	joined := make([]byte, 0, len(first)+len(second))
	joined = append(joined, first[:len(first)-1]...)
	if len(first) > len("{}") && len(second) > len("{}") {
		joined = append(joined, ',')
	}
	return append(joined, second[1:]...)
}

// ErasedSummary stands where a summary was, so that no surface shows a blank.
const ErasedSummary = "[erased]"

var erasedText = []byte(`{"erased":true,"summary":"` + ErasedSummary + `"}`)

// Decode reads an entry of either format into one value. One that has lost its
// text reads as having erasedText. The error is a [*kv.UnreadableError].
func Decode[T any](e store.Entry, into *T) error {
	facts, text, hasText := bytes.Cut(e.Value, newline)
	if !hasText && IsErased(e) {
		text = erasedText
		hasText = true
	}
	// The facts are read last, so that no text can overwrite them.
	if hasText {
		if err := kv.Decode(store.Entry{Key: e.Key, Value: text}, into); err != nil {
			return err
		}
	}
	return kv.Decode(store.Entry{Key: e.Key, Value: facts}, into)
}

// linkOf returns an entry's place in its chain.
func linkOf(e store.Entry) link {
	if former := formerHash(e); former != "" {
		return link{number: e.N, hash: former}
	}
	return link{number: e.N, hash: hashOf(e)}
}

// hashOf covers an entry's first line, and its number and key too, so that an
// event cannot be moved.
func hashOf(e store.Entry) string {
	facts, _, _ := bytes.Cut(e.Value, newline)
	var lengths [16]byte
	binary.BigEndian.PutUint64(lengths[:8], uint64(e.N))
	binary.BigEndian.PutUint64(lengths[8:], uint64(len(e.Key)))
	hash := sha256.New()
	hash.Write(lengths[:])
	hash.Write([]byte(e.Key))
	hash.Write(facts)
	return hex.EncodeToString(hash.Sum(nil))
}

// chainIn returns the chain of an event. An event's id is its stamp followed
// by its chain's id.
func chainIn(eventID string) string { return eventID[min(len(eventID), kv.InstantWidth):] }
