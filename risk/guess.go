package risk

// A guess is what a name says about a call.
type guess struct {
	category Category
	by       *term // the word that decided, or nil
	lasting  bool  // a write that is hard to take back
	wide     *term // the word that says it reaches far, or nil
	secret   *term // the secret that it reads, or nil
}

func guessFrom(t *term) guess { return guess{category: t.category, by: t, lasting: t.is(lasting)} }

// level is the answer to "can it be undone?".
func (g guess) level() Level {
	if g.lasting {
		return High
	}
	return g.category.level()
}

// or returns the worse of two guesses. The zero guess is the mildest.
func (g guess) or(other guess) guess {
	switch {
	case other.category == "":
		return g
	case g.category == "", other.level() > g.level(),
		other.level() == g.level() && other.category.worseThan(g.category):
		return other
	}
	return g
}

// guessName judges each clause of a name, and the worst decides.
func guessName(words []word) guess {
	var g guess
	start := 0
	for i := 0; i <= len(words); i++ {
		if i < len(words) && !words[i].opens && !words[i].is(conjunction) {
			continue
		}
		if clause := words[start:i]; len(clause) > 0 {
			c := guessClause(clause)
			if c.category == "" && !continuesObject(words[:start], clause) {
				c.category = Unknown
			}
			g = g.or(c)
		}
		start = i
		if i < len(words) && words[i].is(conjunction) {
			start++
		}
	}
	if g.category == "" {
		g.category = Unknown
	}
	g.wide = reach(words, g)
	return g
}

// continuesObject reports whether a clause with no verb only lengthens the
// object before it, as in "get users and groups". It may instead start with a
// verb that the vocabulary lacks, so only a plural or a known noun passes.
func continuesObject(before, clause []word) bool {
	return len(before) > 0 && (clause[0].plural() || clause[0].is(thing))
}

// guessClause finds the verb of one clause. With none it returns the zero guess.
func guessClause(words []word) guess {
	// The head is what comes before the first preposition or article.
	head := words
	for i := 1; i < len(words); i++ {
		if words[i].is(leadIn) {
			head = words[:i]
			break
		}
	}
	applyException(head)
	reader := findReader(head)
	last := len(words) - 1

	var g guess
	unsure := false
	for i, w := range words {
		if !w.changes() || !isVerb(words, i, reader) {
			continue
		}
		switch readingOf(head, i) {
		case asVerb:
			g = g.or(guessFrom(w.term))
		case asEither:
			unsure = true
		case asNoun:
		}
	}
	switch {
	case g.category == Execute && g.by.text == "run" && (words[last].reads() || words[last].text == "report"):
		return guess{category: Unknown} // "run search" runs no code of the caller's
	case g.category != "":
		return withObject(words, g)
	case unsure:
		return guess{category: Unknown}
	case reader >= 0:
		return guessRead(words, reader)
	}
	if by := report(head); by != nil {
		if mayHideVerb(head) {
			return guess{category: Unknown}
		}
		return guess{category: Read, by: by}
	}
	// No sure verb: the words that are usually nouns get their turn.
	for i, w := range words {
		if w.changes() && (i < len(head) || i == last) {
			noun := guessFrom(w.term)
			if i > 0 && noun.level() < High || isSurelyNoun(words, i) {
				noun = guess{category: Unknown}
			}
			g = g.or(noun)
		}
	}
	return g
}

// guessRead judges a clause whose only verb reads.
func guessRead(words []word, reader int) guess {
	verb, last := words[reader], words[len(words)-1]
	// In "search index sync" the reading word may be the name of a product.
	// An object that is a plural or a report settles it: "list open issues".
	if verb.role == readEither && !last.plural() && !last.is(readNoun) {
		for _, w := range words[reader+1:] {
			if w.is(leadIn) {
				break
			}
			if w.role == changeEither && (!w.is(activity) || !leads(words, reader)) {
				return guess{category: Unknown}
			}
		}
	}
	if verb.role == readEither && reader > 1 && words[0].changes() && words[0].category.level() >= High {
		return guess{category: Unknown} // "email customer list"
	}
	if verb.text == "get" && last.is(done) {
		return guess{category: Unknown} // "get the users deleted"
	}
	g := guess{category: Read, by: verb.term}
	for i, w := range words {
		// A query in a general language can write.
		if w.is(language) && verb.text == "query" {
			return guess{category: Unknown}
		}
		if i > reader && w.is(destination) && (words[i-1].text == "to" || words[i-1].text == "into") {
			return guess{category: Unknown} // "fetch to file"
		}
		if w.is(secret) && verb.text != "list" && (i == len(words)-1 || i == reader-1) {
			g.secret = w.term
		}
	}
	return g
}

// withObject lets the object of a mild verb decide: to create a refund is to
// move money, and to update a password is to change access.
func withObject(words []word, verb guess) guess {
	if verb.category != Write && verb.category != Unknown {
		return verb
	}
	g := verb
	for i, w := range words {
		if w.text == "draft" {
			return verb
		}
		// The object is the last noun of its phrase: "payment link" is a link.
		ends := i == len(words)-1 || words[i+1].is(leadIn) || words[i+1].term == verb.by
		if w.is(ownWord) || ends && (w.object == Access && verb.category == Write || verb.by.is(maker)) {
			g = g.or(guess{category: w.object, by: w.term})
		}
	}
	return g
}

// reach returns the word which says that one call reaches far, or nil.
func reach(words []word, g guess) *term {
	for _, w := range words {
		if w.is(wide) {
			return w.term
		}
	}
	// "drop database" and "sql db delete" take all that is inside.
	if n := len(words); g.category == Delete && n > 1 {
		switch a, b := words[n-2], words[n-1]; {
		case a.term == g.by && b.is(container):
			return b.term
		case b.term == g.by && a.is(container):
			return a.term
		}
	}
	return nil
}

// guessClaim reads a model's category. It is a label with no grammar, so the
// worst word decides.
func guessClaim(words []word) guess {
	var g guess
	for _, w := range words {
		g = g.or(guessFrom(w.term)).or(guess{category: w.object}).or(guess{category: w.claimed})
	}
	if g.category == "" {
		g.category = Unknown
	}
	g.wide = reach(words, g)
	return g
}
