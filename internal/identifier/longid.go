package identifier

import (
	"regexp"
	"strings"
)

const (
	// An id has at least minID letters and digits. In prose it needs longID, so
	// that quoting an order's number raises no alarm.
	minID  = 8
	longID = 12

	minIBAN = 15
	maxIBAN = 34
)

var (
	uuidPattern  = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	consonantRun = regexp.MustCompile(`(?i)[b-df-hj-np-tv-xz]{5}`)
)

// iban reads an account number such as GB29 NWBK 6016 1331 9268 19. Its check
// digits are not tested, since a wrong one is still a value that was read.
func (l *lexer) iban(start int) int {
	text := l.text
	if skip(text[:min(len(text), start+3)], start, letter) != start+2 || !is(text, start+2, digit) || !is(text, start+3, digit) {
		return 0
	}
	var ends []int // Where it could end.
	length := 0
	for next := start; ; {
		groupEnd := skip(text, next, letter|digit)
		group := text[next:groupEnd]
		length += len(group)
		hasDigit := count(group, digit) > 0
		if group == "" || length > maxIBAN || !hasDigit && len(group) > len("NWBK") {
			break
		}
		if hasDigit && length >= minIBAN {
			ends = append(ends, groupEnd)
		}
		next = skip(text, groupEnd, space)
		if next == groupEnd && (at(text, next) == '-' || at(text, next) == '.') {
			next++
		}
		// Only the last group is short, and a compact number has no groups.
		if length >= minIBAN && len(group) != len("NWBK") && (len(group) == length || !hasDigit) || next-groupEnd > maxGap {
			break
		}
	}
	if len(ends) == 0 {
		return 0
	}
	end := ends[len(ends)-1]
	written := text[start:end]
	if count(written, digit) < longID-2 || uuidPattern.MatchString(text[start:min(len(text), start+len(uuidShape))]) {
		return 0
	}

	id := Identifier{Text: written, Key: "id:" + only(written, letter|digit)}
	for _, earlier := range ends[:len(ends)-1] {
		// As with numbers, only the whole of one matches the start of another.
		shorter := only(text[start:earlier], letter|digit)
		id.marks = append(id.marks, "start:"+shorter)
		id.alike = append(id.alike, "id:"+shorter)
	}
	id.alike = append(id.alike, "start:"+strings.TrimPrefix(id.Key, "id:"))
	// The account's own number often ends it.
	if account := written[len(strings.TrimRight(written, "0123456789 -.\r\n\t")):]; count(account, digit) >= minDigits {
		id.addTails(appendGroups(nil, account), only(account, digit), l.scope)
	}
	l.yield(id)
	return end
}

const uuidShape = "00000000-0000-0000-0000-000000000000"

// longID reads letters, digits, dashes and underscores, and returns their end
// whether or not they are an id.
func (l *lexer) longID(start int) int {
	end := start
	for is(l.text, end, letter|digit) || at(l.text, end) == '-' || at(l.text, end) == '_' {
		end++
	}
	written := l.text[start:l.trimJoiners(start, end)]
	if len(written) < minID {
		return end
	}
	size := count(written, letter|digit)
	if size < minID || l.isPartOfTime(start, written) {
		return end
	}
	random, numbered := shapeOf(written)
	if !random && !numbered && !isCode(written) {
		return end
	}

	id := idIdentifier(written)
	if random {
		id.weak = size < longID
	} else {
		id.weak = !numbered || size-dateDigits(written) < longID
	}
	switch uuid := findUUID(written); {
	case uuid == written:
	case uuid != "":
		id.Parts = []Identifier{idIdentifier(uuid)}
	case random:
		// As in commit-9fceb02d0ae598e95dc970b74767f193.
		if last := written[strings.LastIndexAny(written, "-_")+1:]; last != written && len(last) >= longID {
			id.Parts = []Identifier{idIdentifier(last)}
		}
	default:
		id.Parts = numberIn(written, l.scope)
	}
	l.yield(id)
	return end
}

// isPartOfTime reports whether written starts a timestamp, or is the fraction of its second.
func (l *lexer) isPartOfTime(start int, written string) bool {
	if !is(written, 0, digit) {
		return false
	}
	isFraction := at(l.text, start-1) == '.' && at(l.text, start-4) == ':'
	if isFraction && written[skip(written, 0, digit):] == "Z" {
		return true
	}
	mark := strings.IndexAny(written, "Tt_")
	if mark != len("20260314") && mark != len("2026-03-14") || !is(written, mark+1, digit) {
		return false
	}
	return classesIn(written[:mark])&letter == 0 && isOrdinary(written[:mark])
}

func idIdentifier(written string) Identifier {
	return Identifier{Text: written, Key: "id:" + strings.TrimPrefix(only(written, letter|digit), "0x")}
}

func findUUID(text string) string {
	if len(text) < len(uuidShape) {
		return ""
	}
	return uuidPattern.FindString(text)
}

// shapeOf tells ids from words such as covid-19 and offsite-2026. random means
// that a machine chose the characters, and numbered that there is a serial number.
func shapeOf(written string) (random, numbered bool) {
	for segment := range strings.FieldsFuncSeq(written, func(r rune) bool { return r == '-' || r == '_' }) {
		runs := 0
		for i := 0; i < len(segment); runs++ {
			digits := segment[i:skip(segment, i, digit)]
			numbered = numbered || len(digits) >= 4 && !isYear(digits)
			i = max(i+len(digits), skip(segment, i, letter))
		}
		switch {
		case runs >= 4, runs >= 2 && len(segment) >= 16:
			random = true
		case len(segment) >= longID && segment != written: // As in cus_NffrFeUfNVbHib.
			random = random || runs > 1 || consonantRun.MatchString(segment)
		}
	}
	return random, numbered
}

// isCode reports whether a name ends as U0ABCDEFG and acct_x7k do: a letter or
// two, digits, and more letters. A word with a number, such as base64url, does not.
func isCode(written string) bool {
	last := written[strings.LastIndexAny(written, "-_")+1:]
	digits := skip(last, 0, letter)
	return digits > 0 && digits <= 2 && is(last, digits, digit) && is(last, skip(last, digits, digit), letter)
}

// dateDigits counts the digits of years and dates in a name. They make one such
// as CVE-2026-48213 or backup_20260314 longer, and no more of an id.
func dateDigits(written string) int {
	n := 0
	for _, group := range appendGroups(nil, written) {
		if isYear(group) || isDate([]string{group}) {
			n += len(group)
		}
	}
	return n
}

// numberIn returns the number in a name such as acct-70872490.
func numberIn(written string, s scope) []Identifier {
	start := skipTo(written, 0, digit)
	end := start
	for is(written, end, digit) || at(written, end) == '-' && is(written, end+1, digit) {
		end++
	}
	number := written[start:end]
	if strings.Contains(number, "-") && count(number, digit)-dateDigits(number) < longTail {
		return nil // As in INV-2026-0042.
	}
	if id, ok := numberIdentifier(number, s); ok {
		isGluedOn := len(number) == minDigits && is(written, start-1, letter) // As in KB5034441.
		id.weak = id.weak || isGluedOn
		return []Identifier{id}
	}
	return nil
}
