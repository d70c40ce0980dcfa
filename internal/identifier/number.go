package identifier

import (
	"slices"
	"strings"
)

const (
	// minDigits is the length of the shortest account or phone number.
	minDigits = 7
	// Numbers are compared by their last digits, which a country code, a trunk
	// prefix or a bank code leaves alone. Some countries' numbers have only eight.
	longTail  = 9
	shortTail = 8
	// maxGap is the most bytes between two groups of one number, as in ") - ".
	maxGap = 4
	// usualGroups is room enough for most numbers.
	usualGroups = 8
)

// A numberWord is digits with single dashes, dots or slashes among them.
type numberWord struct {
	end int
	// ordinary marks a date, a time or a decimal.
	ordinary bool
}

// numberWord reads one at start, unless it runs on into a name.
func (l *lexer) numberWord(start int) (numberWord, bool) {
	text := l.text
	end := skip(text, start, digit)
	if end == start {
		return numberWord{}, false
	}
	for is(text, end+1, digit) && strings.IndexByte("-./", text[end]) >= 0 {
		end = skip(text, end+1, digit)
	}
	next := at(text, end)
	if is(text, end, letter) || next == '@' || (next == '-' || next == '_' || next == '/') && is(text, end+1, letter|digit) {
		return numberWord{end: end}, false
	}
	isClock := next == ':' && end-start <= 2 && is(text, end+1, digit)
	return numberWord{end: end, ordinary: isClock || isOrdinary(text[start:end])}, true
}

// number reads an account or phone number, which may be in groups.
func (l *lexer) number(start int) int {
	text := l.text
	first := start
	for first < start+len("(+") && (at(text, first) == '+' || at(text, first) == '(') {
		first++
	}
	word, ok := l.numberWord(first)
	if !ok {
		return 0
	}
	international := at(text, first-1) == '+'
	if word.ordinary && !international {
		return word.end
	}
	end := word.end
	for {
		next := end
		for next < end+maxGap && is(text, next, space|betweenGroups) {
			next++
		}
		word, ok = l.numberWord(next)
		if !ok || word.ordinary && !international && at(text, start) != '(' {
			break
		}
		end = word.end
	}
	if at(text, start) == '(' && !strings.Contains(text[start:end], ")") {
		start++
	}
	if id, ok := numberIdentifier(text[start:end], l.scope); ok {
		l.yield(id)
	}
	return end
}

func numberIdentifier(written string, s scope) (Identifier, bool) {
	if count(written, digit) < minDigits {
		return Identifier{}, false
	}
	international := strings.Contains(written, "+")
	dialled := written
	if international {
		dialled = strings.Replace(written, "(0)", " ", 1)
	}
	groups := appendGroups(make([]string, 0, usualGroups), dialled)
	digits := strings.Join(groups, "")
	if !international && isDate(groups) {
		return Identifier{}, false
	}

	id := Identifier{Text: written}
	if !international && !s.marksOnly {
		id.doubtful = isSum(written, groups, digits) || isYearAndSerial(written)
		id.weak = id.doubtful || isVersion(written, groups) || isRange(written, groups) || isSeries(groups)
	}
	if international {
		id.Key = "number:+" + digits
	} else {
		id.Key = "number:" + digits
	}
	if international && !s.marksOnly {
		id.aliases = localForms(digits)
	}
	id.addTails(groups, digits, s)
	return id, true
}

// appendGroups appends the runs of digits in written.
func appendGroups(groups []string, written string) []string {
	for start := skipTo(written, 0, digit); start < len(written); {
		end := skip(written, start, digit)
		groups = append(groups, written[start:end])
		start = skipTo(written, end, digit)
	}
	return groups
}

// addTails gives id the keys by which numbers are compared. Prose does not show
// where a number ends, as in "70872490 2 days", so the end of each group counts.
// Two numbers match if one ends as the other does, or as a group of the other
// does. Groups alone do not match, since all of a bank's accounts start alike.
func (id *Identifier) addTails(groups []string, digits string, s scope) {
	last := func(text string, n int) string { return text[max(0, len(text)-n):] }
	inside := func(tail string) {
		id.marks = append(id.marks, "inside:"+tail)
		if !s.marksOnly {
			id.alike = append(id.alike, "end:"+tail)
		}
	}

	tail := last(digits, longTail)
	if len(digits) == longTail && digits[0] == '0' {
		tail = digits[1:] // A trunk prefix.
	}
	id.marks = append(slices.Grow(id.marks, 2), "end:"+tail)
	if !s.marksOnly {
		id.alike = append(id.alike, "end:"+tail, "inside:"+tail)
	}
	if len(tail) > shortTail {
		inside(last(tail, shortTail))
	}
	length := 0
	for _, group := range groups[:len(groups)-1] {
		length += len(group)
		if len(group) == minDigits {
			inside(group)
		}
		for n := shortTail; n <= min(length, longTail); n++ {
			inside(last(digits[:length], n))
		}
	}
	if final := groups[len(groups)-1]; len(final) == minDigits && len(groups) > 1 {
		id.marks = append(id.marks, "inside:"+final)
	}
}

// localForms returns the keys of an international phone number as it is dialled
// without the plus sign.
func localForms(digits string) []string {
	forms := []string{"number:" + digits, "number:00" + digits}
	codeLengths := []int{2, 3}
	if digits[0] == '1' || digits[0] == '7' {
		codeLengths = []int{1}
	}
	for _, n := range codeLengths {
		forms = append(forms, "number:"+digits[n:], "number:0"+digits[n:])
	}
	return forms
}
