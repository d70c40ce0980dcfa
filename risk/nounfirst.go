package risk

// Many servers put the noun first and what is done last: "blog post list". Some
// of those nouns are grave verbs too. The rules here tell the two apart by the
// order of the words. Where the order allows both readings, they leave the name
// unknown and do not make it a read.

// A reading is what the order of a clause says of a word that can name a change.
type reading int

const (
	asVerb reading = iota // nothing speaks against the verb
	asEither
	asNoun
)

// readingOf judges head[i], which can name a change, by its neighbours. A word
// past the head is left as it is.
func readingOf(head []word, i int) reading {
	last := len(head) - 1
	if i > last {
		return asVerb
	}
	w := head[i]
	if w.is(listed) && i > 0 && head[i-1].is(figure) {
		return asEither // "site stats post"
	}
	if i == last {
		return asVerb
	}
	next := head[i+1]
	end := head[last]
	nextIsEnd := i+1 == last
	switch {
	case end.role == readVerb && i > 0 && !nextIsEnd && w.category != Delete:
		return asEither // "site publish settings get"
	case !w.is(entity):
		return asVerb
	case w.is(listed) && (next.text == "get" || next.is(lister) && nextIsEnd):
		return asNoun // "post get comments", "blog post list"
	case next.text == "get", next.is(lister), end.is(lister):
		return asEither // "workflow run get logs", "file share list"
	case w.is(lasting), w.category == Delete:
		return asVerb // "reset stats" is too likely to mean just that
	case w.category == Execute && end.is(figure|aspect):
		return asEither // "test run results"
	case end.is(figure) && (i > 0 || w.is(listed)):
		return asEither // "ad spend breakdown", "post stats"
	case end.is(attribute) && i > 0 && w.is(listed):
		return asEither // "blog post types"
	}
	return asVerb
}

// isSurelyNoun reports whether words[i], which is usually a noun, is one even
// though its clause has no other word that could be the verb.
func isSurelyNoun(words []word, i int) bool {
	if words[i].category == Delete {
		return false
	}
	// In "payment by id get" the verb comes after the head.
	if words[len(words)-1].role == readVerb {
		return true
	}
	// "email templates" mails nothing, and "payment methods" pays nothing.
	if i+1 < len(words) && words[i+1].is(attribute|figure) {
		return true
	}
	// In "site stats email" and "latest release" it says which, or of what.
	return i > 0 && words[i-1].is(figure|selector)
}
