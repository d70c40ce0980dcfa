package identifier

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file tells the numbers of ordinary text from accounts and phone numbers.

// isOrdinary reports whether a word of digits is a date, a span of years or
// hours, or a decimal.
func isOrdinary(word string) bool {
	if classesIn(word) == classes['0'] && len(word) < len("20260314") {
		return false
	}
	if len(word) > len("2026-03-14/2026-03-16") {
		return false
	}
	dots := strings.Count(word, ".")
	marks := len(word) - count(word, digit)
	if dots == 1 && marks == 1 {
		return true
	}
	if len(word) < len("1/3/2026") {
		return false
	}
	groups := appendGroups(make([]string, 0, usualGroups), word)
	isSpanOfDecimals := dots == 2 && len(groups) == 4 && len(groups[1]) == 2 && len(groups[3]) == 2 // As in 9.00-17.30.
	return isSpanOfDecimals || isDate(groups)
}

func within(text string, low, high int) bool {
	n, err := strconv.Atoi(text)
	return err == nil && low <= n && n <= high
}

func isYear(text string) bool { return len(text) == 4 && within(text, 1900, 2099) }

func isDate(groups []string) bool {
	isDay := func(text string) bool { return len(text) <= 2 && within(text, 1, 31) }
	isMonth := func(text string) bool { return len(text) <= 2 && within(text, 1, 12) }
	isHour := func(text string) bool {
		return len(text) == 4 && within(text[:2], 0, 24) && slices.Contains([]string{"00", "15", "30", "45"}, text[2:])
	}
	switch g := groups; len(g) {
	case 1:
		isCompact := len(g[0]) == len("20260314") || len(g[0]) == len("20260314093000")
		return isCompact && isYear(g[0][:4]) && isMonth(g[0][4:6]) && isDay(g[0][6:8])
	case 2:
		return isYear(g[0]) && isYear(g[1]) || isHour(g[0]) && isHour(g[1])
	case 3:
		return isYear(g[0]) && isMonth(g[1]) && isDay(g[2]) || isDay(g[0]) && isDay(g[1]) && isYear(g[2])
	case 6:
		return isDate(g[:3]) && isDate(g[3:])
	}
	return false
}

// isSum reports whether a number is round, in tens or as a size in bytes, or is millions in groups of three.
func isSum(groups []string, digits string) bool {
	const significant = 3
	if len(digits) <= longTail && len(strings.TrimRight(digits, "0")) <= significant {
		return true
	}
	if len(groups) == 1 && len(digits) <= len("4294967296") {
		n, _ := strconv.ParseInt(digits, 10, 64) // It has only digits, and fits.
		return n%(1<<20) == 0
	}
	return len(groups) == 3 && len(groups[0]) <= 2 && len(groups[1]) == 3 && len(groups[2]) == 3 && digits[0] != '0'
}

// After a dash, four digits with no leading zero are as likely to end a phone number.
var yearAndSerial = regexp.MustCompile(`^((19|20)\d\d(/\d{1,5}|-\d{1,3}|-0\d{3,4})|\d{1,4}/(19|20)\d\d)$`)

// isYearAndSerial reports whether a number is that of an invoice, a case or a
// law, such as 2026/118, 118/2026 or 2026-0042.
func isYearAndSerial(written string) bool { return yearAndSerial.MatchString(written) }
