package redact

import "strings"

const (
	// maxName bounds the name that is read before a separator, in bytes.
	maxName = 64
	// valueEnds end a value that has no quotes, in a shell, a query or a DSN.
	valueEnds = " \t\r\n;&|<>()`\"'"
)

// assignmentsIn finds the values of secret names, as in password=x. If loose, it
// also takes the forms of files and headers: password = x, and Password: x.
func assignmentsIn(text string, loose bool) (spans []span) {
	for at := 0; ; {
		next := strings.IndexAny(text[at:], "=:")
		if next < 0 {
			return spans
		}
		at += next
		value, found := assignedAt(text, at, loose)
		if found {
			spans = append(spans, value)
		}
		at = max(at+1, value.end)
	}
}

// assignedAt returns the value after the separator at the given offset, and
// whether it is a secret.
func assignedAt(text string, separator int, loose bool) (span, bool) {
	before := text[max(0, separator-maxName):separator]
	after := text[separator+1:]
	isColon := text[separator] == ':'
	quotedName := false
	if loose {
		before = strings.TrimRight(before, " \t")
		quotedName = strings.HasSuffix(before, `"`) || strings.HasSuffix(before, "'")
		before = strings.TrimRight(before, `"'`)
	}
	switch {
	case isColon && !loose, strings.HasPrefix(after, "="):
		return span{}, false
	case isColon && !quotedName && !strings.HasPrefix(after, " "): // As in an ARN or host:port.
		return span{}, false
	}
	name := nameEnding(before)
	if name == "" || !secretKey(name) {
		return span{}, false
	}
	// In a sentence these are as likely to be a currency, or the name of a secret.
	inQuery := strings.HasSuffix(before, "?"+name) || strings.HasSuffix(before, "&"+name)
	if !loose && !inQuery && (name == "token" || name == "secret") {
		return span{}, false
	}
	// In "TOKEN= rm x", the value is empty and the rest is a command.
	if loose && (isColon || text[separator-1] == ' ') {
		after = strings.TrimLeft(after, " \t")
	}
	for _, scheme := range []string{"Bearer ", "bearer ", "Basic ", "Token ", "token "} {
		after = strings.TrimPrefix(after, scheme)
	}
	value, quoted := valueStarting(text, len(text)-len(after))
	rest := text[value.end:]
	switch {
	case quoted:
	case strings.HasPrefix(rest, "("): // Code that calls a function.
		return value, false
	case isColon && !endsField(rest) && !strings.EqualFold(name, "authorization"): // Prose goes on.
		return value, false
	}
	return value, mayHide(text[value.start:value.end])
}

// nameEnding returns the identifier that text ends with.
func nameEnding(text string) string {
	start := len(text)
	for ; start > 0; start-- {
		c := text[start-1]
		if !isLower(c) && !isUpper(c) && (c < '0' || c > '9') && c != '_' && c != '-' && c != '.' {
			break
		}
	}
	return text[start:]
}

// valueStarting returns the value at an offset, without any quotes.
func valueStarting(text string, start int) (value span, quoted bool) {
	rest := text[start:]
	if strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, "'") {
		length := strings.IndexAny(rest[1:], rest[:1]+"\n")
		if length < 0 || rest[1+length] == '\n' {
			return span{start, start}, false
		}
		return span{start + 1, start + 1 + length}, true
	}
	length := strings.IndexAny(rest, valueEnds)
	if length < 0 {
		length = len(rest)
	}
	return span{start, start + length}, false
}

// endsField reports whether rest is what follows the value of a header or a setting.
func endsField(rest string) bool {
	rest = strings.TrimLeft(rest, " \t")
	return rest == "" || strings.ContainsAny(rest[:1], "\r\n\"';#")
}
