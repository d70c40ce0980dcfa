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

// readingOf judges words[i], which can name a change, by the word that ends the head.
func readingOf(head []word, i int) reading {
	last := len(head) - 1
	if i >= last {
		return asVerb
	}
	w := head[i]
	end := head[last]
	nextToEnd := i == last-1
	switch {
	case end.role == readVerb && i > 0 && !nextToEnd && w.category != Delete:
		return asEither // "site publish settings get"
	case !w.is(entity):
		return asVerb
	case end.is(lister) && nextToEnd && w.is(listed):
		return asNoun // "blog post list"
	case end.is(lister), end.is(figure):
		return asEither // "file share list", "blog post stats"
	case i > 0 && end.is(attribute):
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
	// "email templates" mails nothing, and "payment methods" pays nothing.
	if i+1 < len(words) && words[i+1].is(attribute|figure) {
		return true
	}
	// In "site stats email" and "latest release" it says which, or of what.
	return i > 0 && words[i-1].is(figure|selector)
}
