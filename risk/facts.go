package risk

// A Category is the kind of thing that a call does. An author may use a
// category of their own, which scores as [Unknown] does.
type Category string

// The categories. Until more is known, Read is low, Write and Unknown are
// medium, and the rest are high.
const (
	Unknown Category = "unknown" // nothing says what it does
	Read    Category = "read"    // changes nothing
	Write   Category = "write"   // creates or changes data
	Delete  Category = "delete"  // destroys data, or kills something that runs
	Send    Category = "send"    // sends or publishes something to other people
	Payment Category = "payment" // moves money
	Execute Category = "execute" // runs or deploys code
	Access  Category = "access"  // changes who may do what
)

// Undo says whether a call's effect can be taken back. Zero means not known.
type Undo int

// The answers to "can it be undone?".
const (
	Reversible   Undo = iota + 1 // fully and at once, like a move to the bin
	Recoverable                  // with work, like a restore from a backup
	Irreversible                 // not at all, like mail that has left
)

// Source says where a call's arguments came from. Zero means not known.
type Source int

// The answers to "where did the arguments come from?".
const (
	Trusted   Source = iota + 1 // from the user, or from the server's own records
	Untrusted                   // from content that the model read: mail, pages, tickets, files
)

// Unbounded is the value of [Facts.Records] for a call whose reach has no
// limit, such as a delete by filter.
const Unbounded = -1

// Facts are what is known about one call. The zero value means that nothing
// is known, and the score is then guessed from the name.
//
// All fields but Claim are the word of the tool's author, and replace the
// guess even where that lowers the score. Never fill them from a model's say-so.
type Facts struct {
	// Category replaces the category that the name suggests.
	Category Category `json:"category,omitempty"`
	// Undo replaces what the category suggests about undoing the call.
	Undo Undo `json:"undo,omitempty"`
	// Records is how many records or people the call reaches, or [Unbounded].
	Records int `json:"records,omitempty"`
	// Cost is the money at stake, in US dollars. Its sign is ignored.
	Cost float64 `json:"cost,omitempty"`
	// Source is where the arguments came from, above all the recipients.
	Source Source `json:"source,omitempty"`
	// Claim is what the model says of its own call.
	Claim Claim `json:"claim,omitzero"`
}

// A Claim is a model's account of its own call. It can raise a score, and can
// never lower one.
type Claim struct {
	// Category is free text, such as "financial" or "deletes data". Text that is
	// not understood counts as medium.
	Category string `json:"category,omitempty"`
	// Cost is in US dollars. Its sign is ignored.
	Cost float64 `json:"cost,omitempty"`
}

// severity orders the categories, mildest first. An author's own category
// comes between Write and Access.
func (c Category) severity() int {
	switch c {
	case Read:
		return 0
	case Unknown, "":
		return 1
	case Write:
		return 2
	case Access:
		return 4
	case Execute:
		return 5
	case Send:
		return 6
	case Payment:
		return 7
	case Delete:
		return 8
	}
	return 3
}

func (c Category) worseThan(other Category) bool {
	a, b := c.severity(), other.severity()
	return a > b || a == b && c > other
}

func (c Category) level() Level {
	switch {
	case c == Read:
		return Low
	case c.severity() >= Access.severity():
		return High
	}
	return Medium
}

// does completes the sentence "it ...".
func (c Category) does() string {
	switch c {
	case Read:
		return "only reads"
	case Write:
		return "changes data"
	case Delete:
		return "deletes something"
	case Send:
		return "sends something to others"
	case Payment:
		return "moves money"
	case Execute:
		return "runs code or commands"
	case Access:
		return "changes who has access"
	}
	return "may change something"
}
