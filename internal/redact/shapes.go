package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// This file finds secrets inside text by their shape. A model writes that text,
// and could dress a command or a host up as a secret to hide it. So a match takes
// in as little as it can. The patterns are slow, and run only after a cheap test.

// A span is a part of a text, in bytes.
type span struct{ start, end int }

// Text masks whatever has the shape of a secret in text such as a file's.
func Text(text string) string { return hide(text, shapesIn(text)) }

// Sentence is [Text] for a summary or an error, where "unexpected token: x" holds
// no secret. It masks only the shapes that prose does not have.
func Sentence(text string) string {
	return hide(text, slices.Concat(credentialsIn(text), assignmentsIn(text, false)))
}

func shapesIn(text string) []span {
	return slices.Concat(credentialsIn(text), assignmentsIn(text, true), argumentsIn(text))
}

// hide puts one marker in place of each run of spans that touch.
func hide(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	copied := 0
	for i, s := range spans {
		if i == 0 || s.start > copied {
			out.WriteString(text[copied:s.start])
			out.WriteString(Marker)
		}
		copied = max(copied, s.end)
	}
	return out.String() + text[copied:]
}

// In each pattern, the first group that matched is the secret.
var (
	// The password runs to the last @ before the host.
	urlPassword = regexp.MustCompile(`://[^\s:/?#\[\\"'<>]*:([^\s@"<>]+(?:@[^\s@/?#\\"'<>,;|&]*)*)@`)
	// What follows the colon of host:8080/a@b is a port and a path.
	portAndPath = regexp.MustCompile(`^\d*[/?#\\,;|&]`)
	// The MySQL driver's user:password@tcp(host)/db, and Oracle's user/password@host.
	driverPassword = regexp.MustCompile(`(?:^|[\s="'])[\w.-]+:(\S+)@(?:tcp[46]?|unix)\(|jdbc:oracle:\w+:\w+/([^\s@]+)@`)
	// Each line of the key is long and has no space, as no command is.
	privateKey = regexp.MustCompile(`PRIVATE KEY-----\s*([A-Za-z0-9+/=]{16,}(?:\s+[A-Za-z0-9+/=]{16,})*(?:\r?\n[A-Za-z0-9+/=]+)?)\s*-----END`)
	bearer     = regexp.MustCompile(`\bBearer ([\w.~+/=-]{16,})`)

	tokenStarts = []string{"sk_", "rk_", "sk-", "whsec_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xox", "AIza", "eyJ", "hooks.slack.com"}
	token       = regexp.MustCompile(`\b([sr]k_(?:live|test)_\w{10,}|sk-(?:proj|ant)-[\w-]{20,}|sk-[A-Za-z0-9]{32,}|whsec_[\w+/=]{20,}|` +
		`gh[posu]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[abprs]-[\w-]{10,}|AIza[\w-]{35}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})|` +
		`hooks\.slack\.com/services/\w+/\w+/(\w+)`)

	// --password x, curl's -u user:x, and SQL's PASSWORD 'x'.
	flagValue   = regexp.MustCompile(`(?:^|\s)--([\w-]+) +(?:'([^'\n]+)'|"([^"\n]+)"|([^\s"'-][^` + valueEnds + `]*))`)
	userFlag    = regexp.MustCompile(`\bcurl\b[^\n;|&]*? (?:-u|--user) +["']?[^\s:"']+:([^` + valueEnds + `]+)`)
	sqlPassword = regexp.MustCompile(`(?i)\b(?:password|identified by) +'([^'\n]+)'`)
)

// credentialsIn finds the shapes that need no name beside them.
func credentialsIn(text string) (spans []span) {
	if strings.Contains(text, "@") {
		if strings.Contains(text, "://") {
			spans = slices.DeleteFunc(matches(urlPassword, text), func(s span) bool { return portAndPath.MatchString(text[s.start:s.end]) })
		}
		if containsAny(text, "@tcp", "@unix", "jdbc:") {
			spans = append(spans, matches(driverPassword, text)...)
		}
	}
	const shortestToken = 15
	if len(text) < shortestToken {
		return spans
	}
	if strings.Contains(text, "PRIVATE KEY-----") {
		spans = append(spans, matches(privateKey, text)...)
	}
	if strings.Contains(text, "Bearer ") {
		spans = append(spans, matches(bearer, text)...)
	}
	if containsAny(text, tokenStarts...) {
		spans = append(spans, matches(token, text)...)
	}
	return spans
}

// argumentsIn finds the secrets of a command line or an SQL statement.
func argumentsIn(text string) (spans []span) {
	if strings.Contains(text, "--") {
		for _, groups := range flagValue.FindAllStringSubmatchIndex(text, -1) {
			flag := text[groups[2]:groups[3]]
			if s := firstGroup(groups[4:]); secretKey(flag) && mayHide(text[s.start:s.end]) {
				spans = append(spans, s)
			}
		}
	}
	if strings.Contains(text, "curl ") {
		spans = append(spans, matches(userFlag, text)...)
	}
	if containsAny(text, "D '", "d '", "Y '", "y '") {
		spans = append(spans, matches(sqlPassword, text)...)
	}
	return spans
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func matches(pattern *regexp.Regexp, text string) (spans []span) {
	for _, groups := range pattern.FindAllStringSubmatchIndex(text, -1) {
		if s := firstGroup(groups[2:]); mayHide(text[s.start:s.end]) {
			spans = append(spans, s)
		}
	}
	return spans
}

func firstGroup(bounds []int) span {
	for bounds[0] < 0 {
		bounds = bounds[2:]
	}
	return span{bounds[0], bounds[1]}
}

// variable matches what only refers to a secret, such as $PGPASSWORD or {{ token }}.
var variable = regexp.MustCompile(`^(?:\$[A-Z_]*$|\$\{|\{\{)`)

// mayHide reports whether value can be a secret, and cannot be a command.
func mayHide(value string) bool {
	switch value {
	case "", Marker, "true", "false", "null":
		return false
	}
	runsCommand := containsAny(value, "$(", "${", "`") || strings.ContainsAny(value, " \t") && strings.ContainsAny(value, ";&|<>")
	return !runsCommand && !variable.MatchString(value)
}
