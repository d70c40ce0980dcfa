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
	if len(word) < len("1/3/26") {
		return false
	}
	groups := appendGroups(make([]string, 0, usualGroups), word)
	isSpanOfDecimals := dots == 2 && len(groups) == 4 && len(groups[1]) == 2 && len(groups[3]) == 2 // As in 9.00-17.30.
	// With dashes, such as 20-11-26, it may be a bank's code.
	isShortDate := len(groups) == 3 && len(groups[2]) == 2 && !strings.Contains(word, "-") && isDay(groups[0]) && isDay(groups[1])
	return isSpanOfDecimals || isShortDate || isDate(groups)
}

func within(text string, low, high int) bool {
	n, err := strconv.Atoi(text)
	return err == nil && low <= n && n <= high
}

func isYear(text string) bool { return len(text) == 4 && within(text, 1900, 2099) }

func isMonth(text string) bool { return len(text) <= 2 && within(text, 1, 12) }

func isDay(text string) bool { return len(text) <= 2 && within(text, 1, 31) }

func isDate(groups []string) bool {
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
	case 4: // As in 14-16.03.2026.
		return isDay(g[0]) && isDay(g[1]) && isMonth(g[2]) && isYear(g[3])
	case 6:
		return isDate(g[:3]) && isDate(g[3:])
	}
	return false
}

// isSum reports whether a number is round, in tens or as a size in bytes, or is millions in groups of three.
func isSum(written string, groups []string, digits string) bool {
	const significant = 3
	if len(digits) <= longTail && len(strings.TrimRight(digits, "0")) <= significant {
		return true
	}
	if len(groups) == 1 && len(digits) <= len("4294967296") {
		n, _ := strconv.ParseInt(digits, 10, 64) // It has only digits, and fits.
		return n%(1<<20) == 0
	}
	isMillions := len(groups) == 3 && len(groups[0]) <= 2 && len(groups[1]) == 3 && len(groups[2]) == 3
	return isMillions && digits[0] != '0' && !strings.Contains(written, "-")
}

// isVersion reports whether a number is like 10.0.19045. A phone number with dots
// has no lone digit but its first.
func isVersion(written string, groups []string) bool {
	isLone := func(group string) bool { return len(group) == 1 }
	return len(groups) >= 3 && strings.Count(written, ".") == len(groups)-1 && slices.ContainsFunc(groups[1:], isLone)
}

// isRange reports whether a number leads from one round figure to another, as in 1200-1500.
func isRange(written string, groups []string) bool {
	if len(groups) != 2 || !strings.Contains(written, "-") {
		return false
	}
	low, high := groups[0], groups[1]
	return len(low) == len(high) && low[0] != '0' && low < high && strings.HasSuffix(low, "0") && strings.HasSuffix(high, "0")
}

// isSeries reports whether groups are figures that rise a little, as in
// 2024 2025 2026 or 502/503/504. Those of an account are unrelated.
func isSeries(groups []string) bool {
	if len(groups) < 3 || groups[0][0] == '0' {
		return false
	}
	for i, group := range groups[1:] {
		if len(group) != len(groups[i]) || group <= groups[i] {
			return false
		}
	}
	first, err := strconv.Atoi(groups[0])
	return err == nil && within(groups[len(groups)-1], first, first+first/3)
}

// After a dash, four digits with no leading zero are as likely to end a phone number.
var yearAndSerial = regexp.MustCompile(`^((19|20)\d\d(/\d{1,5}|-\d{1,3}|-0\d{3,4})|\d{1,4}/(19|20)\d\d)$`)

// isYearAndSerial reports whether a number is that of an invoice, a case or a
// law, such as 2026/118, 118/2026 or 2026-0042.
func isYearAndSerial(written string) bool { return yearAndSerial.MatchString(written) }
