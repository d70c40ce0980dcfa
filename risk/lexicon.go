package risk

import (
	"strings"
	"sync"
)

// A role is the part that a word can play in a name.
type role uint8

const (
	noRole       role = iota
	changeVerb        // "delete": a verb wherever it stands
	changeEither      // "run": a verb unless a reading verb governs it
	changeNoun        // "refund": a verb only where the clause has no other
	readVerb          // "get"
	readEither        // "list"
)

// A trait is anything else that is known of a word.
type trait uint32

const (
	lasting trait = 1 << iota // a write that is hard to take back
	readNoun
	maker
	question
	done // "deleted": the past form of a grave verb
	activity
	aspect
	recorder
	complaint
	selector
	thing
	destination
	secret
	language
	wide
	container
	conjunction
	leadIn
	particle
	ownWord
	entity
	listed
	lister
	figure
	attribute
)

// A term is a word of the vocabulary. Its text is the only part of a name
// that a reason ever quotes.
type term struct {
	text     string
	role     role
	traits   trait
	category Category // as a verb
	object   Category // as the object of a mild verb
	claimed  Category // in a model's claim
	except   []*term  // the objects with which it means other instead
	other    *term
}

func (t *term) is(traits trait) bool { return t.traits&traits != 0 }
func (t *term) changes() bool        { return changeVerb <= t.role && t.role <= changeNoun }
func (t *term) reads() bool          { return t.role >= readVerb }

// unlisted stands for every word that the vocabulary lacks.
var unlisted = &term{}

type lexicon struct {
	terms map[string]*term
	stems []*term
}

var english = sync.OnceValue(func() *lexicon {
	l := &lexicon{terms: make(map[string]*term, 4096)}
	for _, v := range changeVerbs {
		for r, words := range map[role]string{changeVerb: v.verb, changeEither: v.either, changeNoun: v.noun} {
			l.define(words, func(t *term) {
				t.role, t.category = r, v.category
				if v.lasting {
					t.traits |= lasting
				}
			})
		}
	}
	l.define(readVerbs, func(t *term) { t.role, t.category = readVerb, Read })
	l.define(readVerbsOrNouns, func(t *term) { t.role, t.category = readEither, Read })
	for tr, words := range map[trait]string{
		readNoun: readNouns, maker: makers, secret: secretObjects, language: languages, wide: wideWords,
		container: containers, conjunction: conjunctions, leadIn: leadIns, particle: particles,
		question: questions, activity: activities, aspect: aspects, selector: selectors, destination: destinations,
		recorder: recorders, complaint: complaints,
		entity: listedEntities + " " + otherEntities, listed: listedEntities, lister: listers, figure: figures,
		attribute: attributes,
	} {
		l.define(words, func(t *term) { t.traits |= tr })
	}
	for c, words := range map[Category]string{Payment: paymentObjects, Send: sendObjects, Access: accessObjects} {
		l.define(words, func(t *term) { t.object = c })
	}
	for c, words := range claimWords {
		l.define(words, func(t *term) { t.claimed = c })
	}
	l.define(things+" "+plurals(things), func(t *term) { t.traits |= thing })
	for _, e := range exceptions {
		l.define(e.verbs, func(verb *term) {
			l.define(e.objects, func(t *term) { verb.except = append(verb.except, t) })
			verb.other = &term{text: verb.text, role: readEither, category: Read}
			if verb.reads() {
				verb.other.role, verb.other.category = changeEither, Unknown
			}
		})
	}
	l.define(stems, func(t *term) { l.stems = append(l.stems, t) })
	for _, v := range changeVerbs {
		l.inflect(v.verb, v.either, v.noun)
	}
	return l
})

func (l *lexicon) define(words string, set func(*term)) {
	for w := range strings.FieldsSeq(words) {
		if l.terms[w] == nil {
			l.terms[w] = &term{text: w}
		}
		set(l.terms[w])
	}
}

// plurals returns the regular plurals of words, among forms that are no words.
func plurals(words string) string {
	var forms []string
	for w := range strings.FieldsSeq(words) {
		forms = append(forms, w+"s", w+"es", strings.TrimSuffix(w, "y")+"ies")
	}
	return strings.Join(forms, " ")
}

// inflect adds the forms of free text, "deleting" and "deletes". Each is less
// surely a verb than its base. A past form is no verb: "deleted" describes.
func (l *lexicon) inflect(lists ...string) {
	for w := range strings.FieldsSeq(strings.Join(lists, " ")) {
		base := l.terms[w]
		weaker := changeNoun
		if base.role == changeVerb && base.category.level() >= High {
			weaker = changeEither
		}
		forms := strings.TrimSuffix(w, "e") + "ing " + w + w[len(w)-1:] + "ing"
		if base.role == changeVerb {
			forms += " " + w + "s " + w + "es"
		}
		if base.category.level() >= High {
			l.define(strings.TrimSuffix(w, "e")+"ed "+w+w[len(w)-1:]+"ed", func(t *term) { t.traits |= done })
		}
		l.define(forms, func(t *term) {
			if t.role == noRole {
				t.role, t.category = weaker, base.category
				t.traits |= base.traits & (lasting | maker)
				if base.category != Delete {
					t.traits |= entity // "sending domains list"
				}
			}
		})
	}
}

// lookUp finds a lower-case word, or failing that the verb it is built on.
func (l *lexicon) lookUp(word []byte) *term {
	if t := l.terms[string(word)]; t != nil {
		return t
	}
	if len(word) < 5 {
		return unlisted
	}
	// "unpin", "relabel": undoing or repeating a change is a change.
	if prefix := string(word[:2]); prefix == "un" || prefix == "re" {
		if t := l.terms[string(word[2:])]; t != nil && t.changes() {
			return &term{text: prefix + t.text, role: changeEither, category: Write}
		}
	}
	for _, t := range l.stems {
		rest := len(word) - len(t.text)
		switch {
		case rest < 3:
		case string(word[rest:]) == t.text:
			return t
		case string(word[:len(t.text)]) == t.text:
			// "deleteduser" and "senderid" only look like verbs.
			if strings.IndexByte("ders", word[len(t.text)]) >= 0 {
				return &term{text: t.text, role: changeEither, category: t.category}
			}
			return t
		}
	}
	return unlisted
}
