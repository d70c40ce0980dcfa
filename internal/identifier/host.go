package identifier

import (
	"net/netip"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// maxHost is the longest name that DNS allows.
const maxHost = 253

var (
	// privateEndings are in use, or reserved, outside the public suffix list.
	privateEndings = []string{"example", "test", "invalid", "localhost", "local", "internal", "intranet", "corp", "lan", "onion"}
	// fileEndings are top-level domains that more often end a file's name or a program's field.
	fileEndings = []string{"py", "md", "sh", "rs", "pm", "so", "tf", "mk", "zip", "mov", "java", "id", "name", "email", "data", "date"}
)

// normalHost returns a host in lower case, with the labels that DNS would be asked for.
func normalHost(host string) string {
	host = strings.TrimRight(strings.ToLower(host), ".")
	if len(host) > maxHost || count(host, digit|joiner)+countASCIILetters(host) == len(host) {
		return host
	}
	ascii, _ := idna.Punycode.ToASCII(host) // After an error it is still one name for one host.
	return ascii
}

func countASCIILetters(lower string) int {
	n := 0
	for i := range len(lower) {
		if 'a' <= lower[i] && lower[i] <= 'z' {
			n++
		}
	}
	return n
}

func lastLabel(host string) string { return host[strings.LastIndexByte(host, '.')+1:] }

// isHost reports whether a name with no scheme or @ before it is that of a host.
func isHost(name string) bool {
	if len(name) > maxHost || !strings.Contains(name, ".") {
		return false
	}
	ending := lastLabel(name)
	if is(ending, 0, digit) {
		return isIPv4(name)
	}
	if slices.Contains(privateEndings, ending) {
		return true
	}
	suffix, managed := publicsuffix.PublicSuffix(name)
	return managed && suffix != name || !managed && strings.Contains(suffix, ".")
}

func isIPv4(name string) bool {
	if strings.Count(name, ".") != 3 {
		return false
	}
	_, err := netip.ParseAddr(name)
	return err == nil
}

// withoutLastLabel reads "other.example.Thanks" as a host and a word.
func withoutLastLabel(name string) (string, bool) {
	if strings.Count(name, ".") < 2 || isHost(name) {
		return "", false
	}
	shorter := name[:strings.LastIndexByte(name, '.')]
	return shorter, isHost(shorter)
}

// domainsOf returns a host and those above it that one owner holds. Data can
// leave in the name of a subdomain.
func domainsOf(host string) []string {
	domains := []string{host}
	if strings.Count(host, ".") < 2 || isIPv4(host) {
		return domains
	}
	top, err := publicsuffix.EffectiveTLDPlusOne(host)
	for err == nil && len(host) > len(top) {
		_, host, _ = strings.Cut(host, ".")
		if len(host) <= maxHost {
			domains = append(domains, host)
		}
	}
	return domains
}

// bareHost reads a host, or a URL, that has no scheme.
func (l *lexer) bareHost(start, nameEnd int) int {
	text := l.text
	end := l.trimJoiners(start, nameEnd)
	if !strings.Contains(text[start:end], ".") {
		return 0
	}
	host := normalHost(text[start:end])
	if shorter, ok := withoutLastLabel(host); ok && !isExtension(lastLabel(host)) {
		host = shorter
		end = start + strings.LastIndexByte(text[start:end], '.')
	} else if !isHost(host) {
		return 0
	}

	next := at(text, end)
	if next == '/' || next == ':' && is(text, end+1, digit) || next == '?' && is(text, end+1, letter|digit) {
		end = l.urlEnd(end)
		l.url(text[start:end], text[start:end])
		return end
	}
	id := hostIdentifier(text[start:end], host)
	if !strings.HasPrefix(host, "www.") {
		// A domain that is named alone may be meant for mail. That of a link is not.
		id.marks = []string{"domain:" + host}
		id.aliases = id.marks
	}
	if next == '(' || strings.Count(host, ".") == 1 && slices.Contains(fileEndings, lastLabel(host)) {
		id.weak = true
		id.Parts = partsOf(id.Text[:strings.LastIndexByte(id.Text, '.')], l.depth)
	}
	l.yield(id)
	return end
}

func hostIdentifier(text, host string) Identifier {
	domains := domainsOf(strings.TrimPrefix(host, "www."))
	id := Identifier{Text: text, Key: "host:" + domains[0]}
	for _, parent := range domains[1:] {
		id.wider = append(id.wider, "host:"+parent)
	}
	return id
}

// ipv6 reads an address whose first group ends at nameEnd.
func (l *lexer) ipv6(start, nameEnd int) int {
	const shortest, longest = len("fe80::1"), 45
	if at(l.text, nameEnd) != ':' {
		return 0
	}
	rest := l.text[start:min(len(l.text), start+longest)]
	written := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789abcdefABCDEF:"))]
	if len(written) < shortest || !strings.Contains(written, "::") && strings.Count(written, ":") != 7 {
		return 0
	}
	addr, err := netip.ParseAddr(written)
	if err != nil {
		return 0
	}
	l.yield(Identifier{Text: written, Key: "host:" + addr.String()})
	return start + len(written)
}

// schemeURL reads a URL whose scheme ends at colon.
func (l *lexer) schemeURL(start, colon int) int {
	afterScheme := colon + len("://")
	if at(l.text, afterScheme) == '/' { // As in file:///etc/passwd.
		return afterScheme
	}
	end := l.urlEnd(afterScheme)
	l.url(l.text[start:end], l.text[afterScheme:end])
	return end
}

// urlEnd returns the end of a URL that goes on at i, less the punctuation of
// the sentence round it.
func (l *lexer) urlEnd(i int) int {
	end := i
	open := 0
	for ; end < len(l.text) && !is(l.text, end, endsURL); end++ {
		if l.text[end] == '(' {
			open++
		} else if l.text[end] == ')' {
			open--
		}
		if open < 0 {
			break
		}
	}
	return i + len(strings.TrimRight(l.text[i:end], `.,;:!?'*_~\`))
}

// url yields a URL. rest is what follows its scheme.
func (l *lexer) url(written, rest string) {
	authority := rest
	if i := strings.IndexAny(rest, `/\?#`); i >= 0 {
		authority = rest[:i]
	}
	tail := rest[len(authority):]
	hostAndPort := plain(unescapePercents(authority[strings.LastIndexByte(authority, '@')+1:]))
	hostEnd := skip(hostAndPort, 0, letter|digit|joiner)
	host := normalHost(hostAndPort[:hostEnd])
	if host == "" {
		for _, part := range partsOf(rest, l.depth) {
			l.yield(part)
		}
		return
	}

	id := hostIdentifier(written, host)
	tail = unescapePercents(tail)
	urlPath := tail
	if i := strings.IndexAny(tail, "?#"); i >= 0 {
		urlPath = tail[:i]
	}
	if exact := strings.TrimRight(tail, "/"); exact != "" {
		// Key keeps all of the tail, so that vouching for one URL vouches for no other.
		site := "url:" + strings.TrimPrefix(host, "www.")
		id.marks = []string{id.Key}
		id.wider = append(id.wider, id.Key)
		id.Key = site + strings.ToLower(exact)
		page := path.Clean("/" + strings.ToLower(urlPath))
		if page != "/" && site+page != id.Key {
			id.marks = append(id.marks, site+page)
			id.alike = append(id.alike, site+page)
		}
		for _, folder := range foldersOf(page[1:], 1) {
			id.wider = append(id.wider, site+"/"+folder)
		}
	}
	// A list of URLs with no spaces reads as one, so whatever follows the host is searched.
	inside := strings.TrimLeft(hostAndPort[hostEnd:], ":0123456789") + " " + segmentsApart(urlPath) + " " + tail[len(urlPath):]
	id.Parts = partsOf(inside, l.depth)
	l.yield(id)
}

// HostOf returns the host of the URL that has the given key.
func HostOf(key string) (Identifier, bool) {
	rest, isURL := strings.CutPrefix(key, "url:")
	if !isURL {
		return Identifier{}, false
	}
	host := rest[:skip(rest, 0, letter|digit|joiner)]
	return hostIdentifier(host, host), true
}
