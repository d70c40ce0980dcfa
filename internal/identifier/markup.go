package identifier

import (
	"slices"
	"strings"
)

// This file puts together an identifier that markup or spaces have split.

var (
	emphasis = strings.NewReplacer("*", "", "`", "", "~~", "", "__", "")
	// The forms that keep an address from becoming a link.
	defanged = strings.NewReplacer(
		"[.]", ".", "(.)", ".", "[@]", "@", "(@)", "@", "[:]", ":",
		"[at]", "@", "(at)", "@", "[AT]", "@", "(AT)", "@",
		"[dot]", ".", "(dot)", ".", "[DOT]", ".", "(DOT)", ".",
	)
	// blockTags separate the words on either side of them.
	blockTags = []string{"br", "p", "div", "td", "th", "tr", "li", "h1", "h2", "h3", "hr"}
)

// withoutMarkup returns text as it looks once HTML and Markdown are rendered.
func withoutMarkup(text string) string {
	if strings.Contains(text, "<") {
		text = withoutTags(text)
	}
	if strings.Contains(text, "*") || strings.Contains(text, "`") || strings.Contains(text, "~~") || strings.Contains(text, "__") {
		text = emphasis.Replace(text)
	}
	if strings.Contains(text, "[") || strings.Contains(text, "(") {
		text = defanged.Replace(text)
	}
	return text
}

func withoutTags(text string) string {
	var out strings.Builder
	for {
		open := strings.IndexByte(text, '<')
		if open < 0 {
			return out.String() + text
		}
		out.WriteString(text[:open])
		text = text[open+1:]
		tag := strings.TrimPrefix(text[:min(len(text), maxTag)], "/")
		name := tag[:skip(tag, 0, letter|digit)]
		isAddress := at(tag, len(name)) == '@' || at(tag, len(name)) == '.'
		closing := strings.IndexByte(text[:min(len(text), maxTag)], '>')
		if closing < 0 || isAddress || name == "" && at(text, 0) != '!' {
			out.WriteByte('<')
			continue
		}
		if slices.Contains(blockTags, strings.ToLower(name)) {
			out.WriteByte(' ')
		}
		text = text[closing+1:]
	}
}

// closeGaps removes the white space in "pat @ other . example", and not that
// which follows the end of a sentence.
func closeGaps(text string) string {
	if !hasGap(text) {
		return text
	}
	var out strings.Builder
	copied := 0
	needsDot := false // An address has had its @, and no dot yet.
	for wordStart := 0; ; {
		gap := skipTo(text, wordStart, space)
		next := skip(text, gap, space)
		if next == len(text) {
			break
		}
		word := text[wordStart:gap]
		if sign := strings.IndexByte(word, '@'); sign >= 0 {
			needsDot = true
			word = word[sign:]
		}
		needsDot = needsDot && !strings.Contains(strings.TrimSuffix(word, "."), ".")
		afterMark := at(text, gap-1) == '@' || at(text, gap-1) == '.' && (word == "." || needsDot)
		beforeMark := text[next] == '@' && !isMention(text[next:]) || text[next] == '.' && (is(text, next+1, space) || needsDot)
		wrapped := needsDot && strings.Contains(text[gap:next], "\n")
		if afterMark || beforeMark || wrapped {
			out.WriteString(text[copied:gap])
			copied = next
		}
		needsDot = needsDot && (afterMark || beforeMark) && at(text, gap-1) != '.'
		wordStart = next
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// isMention reports whether text starts as "@jane.doe" does, and not as the rest of an address.
func isMention(text string) bool {
	name := strings.TrimRight(text[1:skip(text, 1, letter|digit|joiner)], ".")
	return strings.Contains(name, ".") && !isHost(normalHost(name))
}

// hasGap is a quick test of whether [closeGaps] may have anything to do.
func hasGap(text string) bool {
	for i := range len(text) {
		switch text[i] {
		case '.':
			if is(text, i-1, space) {
				return true
			}
		case '@':
			label := skip(text, i+1, letter|digit)
			if is(text, i-1, space) || at(text, label) != '.' || !is(text, label+1, letter|digit) {
				return true
			}
		}
	}
	return false
}
