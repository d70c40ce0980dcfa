package identifier

import "strings"

// address reads a mail address whose local part starts at start.
func (l *lexer) address(start, nameEnd int) int {
	text := l.text
	sign := nameEnd
	if at(text, sign) == '\'' && is(text, sign+1, letter) { // As in o'brien.
		sign = l.nameEnd(sign + 1)
	}
	if at(text, sign) != '@' || !is(text, sign+1, letter|digit) {
		return 0
	}
	end := l.trimJoiners(sign+1, l.nameEnd(sign+1))
	domain := normalHost(text[sign+1 : end])
	if !is(domain, strings.LastIndexByte(domain, '.')+1, letter) {
		return 0 // A version, as in lodash@4.17, or an IP address, which is a host.
	}

	local := strings.ToLower(text[start:sign])
	id := Identifier{
		Text: text[start:end],
		Key:  "mail:" + local + "@" + domain,
		weak: !strings.Contains(domain, "."),
	}
	if mailbox, _, tagged := strings.Cut(local, "+"); tagged {
		untagged := "mail:" + mailbox + "@" + domain
		id.alike = append(id.alike, untagged)
		id.marks = append(id.marks, untagged)
	}
	// Careless or cunning prose runs into an address at either end.
	trimmed := id.Key[len("mail:"):]
	if shorter, ok := withoutLastLabel(domain); ok {
		trimmed = local + "@" + shorter
	}
	if dash := strings.LastIndex(local, "--"); dash >= 0 {
		trimmed = trimmed[dash+len("--"):]
	}
	if len(trimmed) < len(local)+1+len(domain) {
		id.marks = append(id.marks, "mail:"+trimmed)
	}
	if at(text, end) == ':' && (is(text, end+1, letter|digit|slash) || at(text, end+1) == '~') {
		// As in git@host.example:team/app.git, which is a place on that host.
		host := hostIdentifier(domain, domain, domain)
		id.marks = append(id.marks, host.Key)
		id.wider = append(host.wider, host.Key)
	}
	// An address leaves no mark for its domain, which strangers share with friends.
	if !l.scope.marksOnly {
		for _, parent := range domainsOf(domain) {
			id.wider = append(id.wider, "domain:"+parent)
		}
		// Messengers and SMS gateways address a phone as NUMBER@host.
		if digits := strings.TrimPrefix(local, "+"); count(digits, digit) == len(digits) {
			if number, ok := numberIdentifier(local, l.scope); ok {
				id.wider = append(id.wider, number.Probes()...)
			}
		}
	}
	l.yield(id)
	return end
}

// handle reads a name such as @pat. What follows the @ is read again, since it
// may be a host.
func (l *lexer) handle(start int) int {
	end := l.trimJoiners(start+1, l.nameEnd(start+1))
	name := l.text[start:end]
	if len(name) >= len("@pat") && is(name, 1, letter) && !strings.Contains(name, ".") && count(name, digit) < minDigits/2 {
		l.yield(Identifier{Text: name, Key: "handle:" + strings.ToLower(name), weak: true})
		return end
	}
	return 0
}
