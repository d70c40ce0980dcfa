// Package risk scores a tool call as low, medium, high or critical, and says why
// in words that a person can read. Call [Assess] with the tool's name and what
// you know of the call:
//
//	a := risk.Assess("refund_order", risk.Facts{Cost: 900}, nil)
//	fmt.Println(a.Level, a.Reasons)
//
// It asks three questions, and the worst answer decides: can the call be undone,
// how far does it reach, and did its arguments come from content that the model
// read? A tool's author answers them in [Facts]. What the author leaves open is
// guessed from the English words of the tool's name.
//
// A guess is a default and no security boundary: a name can lie. The vocabulary
// and the wording of reasons may improve between releases.
package risk

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// An Assessment is a score with its grounds.
type Assessment struct {
	Level    Level    `json:"level"`
	Category Category `json:"category"`
	// Reasons has at least one entry, the gravest first. They are safe to show:
	// of a name or a claim they quote only words of the built-in vocabulary.
	Reasons []string `json:"reasons"`
}

// Options adjust [Assess]. Nil is the same as the zero value.
type Options struct {
	// Words gives a category to words or phrases of your own, in any letter case or
	// naming style: {"shred": Delete, "write off": Payment}. They replace the
	// built-in meaning, and count as a verb or as the object of a change. A name that
	// only reads one of them, such as get_write_off, is still a read.
	Words map[string]Category
}

// Where reach and cost become high and critical.
const (
	someRecords, highRecords, criticalRecords = 10, 100, 10_000
	highCost, criticalCost                    = 100, 10_000
)

// Assess scores one call of the tool or action with the given name. It is a pure
// function, safe for concurrent use. opts may be nil.
//
// What facts leave open is guessed from the name, which may be in any naming
// style, or free text from a model. It is split into words, and the verb is found
// by its place among them:
//
//   - Whole words count, wherever they sit: user_delete is high, and list_skills
//     low.
//   - A word that may be a noun is one when a reading verb governs it:
//     refund_order is high, and get_refund low.
//   - A noun that comes first stays one before "get", or before a final "list" or
//     "search": blog_post_list is low, and blog_post high.
//   - Where the order allows both a read and a change, the name is medium:
//     file_share_list, email_templates.
//   - Of several verbs the worst decides: list_then_purge is high.
//   - The object can make a mild verb grave: create_refund and update_password
//     are high. So are writes that are hard to take back: merge_branch,
//     restart_server.
//   - A word of wide reach adds a level to a change, and so does deleting a whole
//     container: insert_many is high, and drop_database critical.
//   - A name with no verb is a read if it ends in a report or asks about a job:
//     disk_usage, build_status. So is a plural after a word such as "recent", or
//     after known nouns alone: recent_orders, console_messages.
//   - Some verbs read or write by their object: convert_time is low, and
//     convert_lead medium.
//   - A read is medium if it may leave a file behind, may reveal a secret, or is
//     a query in a language that can write: export_contacts, get_password,
//     sql_query.
//   - Anything else is unknown, and medium: frobnicate, open_account.
//
// A character outside ASCII makes a name at least medium. Invisible characters,
// Latin mixed with look-alike letters, or more than 256 bytes make it at least
// high.
//
// A verb that the vocabulary lacks can pass for a product's name when a reading
// word follows, so zorp_status is low. Add such verbs to [Options.Words].
func Assess(name string, facts Facts, opts *Options) Assessment {
	var buf [12]word
	text, odd := plain(name)
	g := guessName(parse(buf[:0], text, opts))
	if facts.Category != "" {
		g = guess{category: facts.Category, wide: g.wide}
	} else if g.category == Read && facts.Undo != 0 {
		g = guess{category: Write, wide: g.wide} // there is something to undo
	}

	var s score
	s.undo(g, facts)
	s.reach(g, facts)
	s.cost("", facts.Cost)
	s.source(g.category, facts.Source)
	s.oddity("the name", odd)
	category := g.category

	// A claim only ever adds answers, so it cannot lower the worst one.
	s.cost("by the model's account, ", facts.Claim.Cost)
	if claim := strings.TrimSpace(facts.Claim.Category); claim != "" {
		text, odd := plain(claim)
		words := parse(buf[:0], text, opts)
		claimed := guessClaim(words)
		if s.claim(claimed, words, facts) && claimed.level() > g.level() {
			category = claimed.category
		}
		s.oddity("the model's category", odd)
	}
	return Assessment{Level: s.level, Category: category, Reasons: s.reasons}
}

// A score is the worst answer so far, with the reasons for all of them.
type score struct {
	level   Level
	reasons []string
}

func (s *score) add(level Level, reason string) {
	if level > s.level {
		s.level, s.reasons = level, slices.Insert(s.reasons, 0, reason)
	} else {
		s.reasons = append(s.reasons, reason)
	}
}

func (s *score) oddity(subject string, odd oddity) {
	if odd.level != 0 {
		s.add(odd.level, subject+odd.reason)
	}
}

// undo answers "can it be undone?".
func (s *score) undo(g guess, f Facts) {
	switch f.Undo {
	case 0:
		s.add(g.level(), g.reason(f.Category != ""))
	case Reversible:
		if f.Records == 0 && f.Cost == 0 {
			s.add(Medium, "it can be undone, but its reach is not known")
		} else {
			s.add(Low, "it can be undone")
		}
	case Recoverable:
		s.add(Medium, "undoing it takes work")
	default:
		s.add(High, "it cannot be undone")
	}
	if g.secret != nil {
		s.add(Medium, `it may reveal a secret (the name says "`+g.secret.text+`")`)
	}
}

func (g guess) reason(stated bool) string {
	does := g.category.does()
	if g.lasting {
		does = "makes a change that is hard to take back"
	}
	switch {
	case stated:
		return "it " + does
	case g.by == nil || g.category == Unknown:
		return "the name does not say clearly what it does"
	case g.by.is(ownWord):
		return "it " + does + " (by a word configured for this server)"
	}
	return "it " + does + ` (the name says "` + g.by.text + `")`
}

// reach answers "how many records does one wrong call reach?". A reach with
// no limit is one level worse than the same call on one record, and at least high.
func (s *score) reach(g guess, f Facts) {
	limitless := max(High, min(s.level+1, Critical))
	switch n := f.Records; {
	case n < 0:
		s.add(limitless, "nothing limits how many records it reaches")
	case n >= criticalRecords:
		s.add(Critical, reaches(n))
	case n >= highRecords:
		s.add(High, reaches(n))
	case n >= someRecords:
		s.add(Medium, reaches(n))
	case n == 0 && g.wide != nil && g.category != Read:
		s.add(limitless, `one call may reach far (the name says "`+g.wide.text+`")`)
	}
}

func reaches(n int) string { return "it reaches " + strconv.Itoa(n) + " records" }

// cost answers "how much money does one wrong call reach?".
func (s *score) cost(prefix string, dollars float64) {
	dollars = math.Abs(dollars)
	level := Medium
	switch {
	case dollars == 0:
		return
	case math.IsNaN(dollars) || dollars >= 1e15:
		s.add(Critical, prefix+"the cost is beyond measure")
		return
	case dollars >= criticalCost:
		level = Critical
	case dollars >= highCost:
		level = High
	}
	amount := "less than $0.01"
	if dollars >= 0.01 {
		amount = "$" + strings.TrimSuffix(strconv.FormatFloat(dollars, 'f', 2, 64), ".00")
	}
	s.add(level, prefix+amount+" is at stake")
}

// source answers "could content that the model read have steered it?".
func (s *score) source(c Category, from Source) {
	switch {
	case from == 0 || from == Trusted:
	case c == Send:
		s.add(Critical, "what it sends, or to whom, comes from content that the model read")
	default:
		s.add(c.level()+1, "its arguments come from content that the model read")
	}
}

// claim adds the model's category if that raises the score, and reports
// whether it did.
func (s *score) claim(g guess, words []word, f Facts) bool {
	var claimed score
	claimed.add(g.level(), "")
	claimed.reach(g, Facts{Records: f.Records})
	claimed.source(g.category, f.Source)
	reason := "by the model's account, it " + g.category.does()
	for _, w := range words {
		for level := claimed.level + 1; level <= Critical; level++ {
			if strings.EqualFold(w.raw, levelNames[level]) {
				claimed.level, reason = level, "by the model's account, the risk is "+levelNames[level]
			}
		}
	}
	if claimed.level <= s.level {
		return false
	}
	s.add(claimed.level, reason)
	return true
}
