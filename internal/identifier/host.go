package identifier

import (
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/idna"
)

// maxHost is the longest name that DNS allows.
const maxHost = 253

var (
	// privateEndings are in use, or reserved, outside the public suffix list.
	privateEndings = []string{"example", "test", "invalid", "localhost", "local", "internal", "intranet", "corp", "lan", "onion"}
	// fileEndings are top-level domains that more often end a file's name.
	fileEndings = []string{"py", "md", "sh", "rs", "pm", "so", "tf", "mk", "zip", "mov", "java"}
	// fieldEndings more often end a program's field, as in self.user.id.
	fieldEndings = []string{"id", "name", "email", "data", "date"}
	// variables start a program's fields, many of which are top-level domains, as in event.target.
	variables = []string{
		"self", "this", "app", "config", "ctx", "data", "df", "document", "event", "item", "log", "logger", "np", "os",
		"props", "req", "request", "res", "response", "user", "window",
	}
)

// PublicSuffix returns the ending under which a host's owner registered it, and
// whether ICANN manages that. Package suffixlist sets it. A program without that,
// such as a worker, only looks arguments up. It takes any last label for a
// suffix, and so errs toward finding more hosts.
var PublicSuffix = func(host string) (suffix string, managed bool) { return lastLabel(host), true }

// normalHost returns a host in lower case, with the labels that DNS would be asked for.
func normalHost(host string) string {
	host = strings.TrimRight(strings.ToLower(host), ".")
	if len(host) > maxHost || classesIn(host)&notASCII == 0 {
		return host
	}
	ascii, _ := idna.Punycode.ToASCII(host) // After an error it is still one name for one host.
	return ascii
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
	suffix, managed := PublicSuffix(name)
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
	suffix, _ := PublicSuffix(host)
	for strings.Count(host, ".") > strings.Count(suffix, ".")+1 && !strings.Contains(host, "..") {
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
	if shorter, ok := withoutLastLabel(host); ok && !isShortExtension(lastLabel(host)) {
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
	id := hostIdentifier(text[start:end], text[start:end], host)
	if !strings.HasPrefix(host, "www.") {
		// A domain that is named alone may be meant for mail. That of a link is not.
		id.marks = append(id.marks, "domain:"+host)
		id.aliases = []string{"domain:" + host}
	}
	if next == '(' || isMoreOftenCode(host) {
		id.weak = true
		id.Parts = partsOf(id.Text[:strings.LastIndexByte(id.Text, '.')], l.scope)
	}
	l.yield(id)
	return end
}

// isMoreOftenCode reports whether a host is more often a file's name or a field.
func isMoreOftenCode(host string) bool {
	ending := lastLabel(host)
	if slices.Contains(fieldEndings, ending) {
		suffix, _ := PublicSuffix(host)
		return suffix == ending && !strings.HasPrefix(host, "www.") // Not shop.co.id.
	}
	name, rest, _ := strings.Cut(host, ".")
	return rest == ending && (slices.Contains(fileEndings, ending) || slices.Contains(variables, name))
}

// hostIdentifier takes a host as it is written in text, and in its normal form.
func hostIdentifier(text, written, host string) Identifier {
	host = strings.TrimPrefix(host, "www.")
	id := Identifier{Text: text, Key: "host:" + host}
	if strings.Count(host, ".") < 2 {
		return id
	}
	for _, parent := range domainsOf(host)[1:] {
		id.wider = append(id.wider, "host:"+parent)
	}
	// In DATA.drop.example, the capitals stand for whatever the model is to put there.
	label, _, _ := strings.Cut(written, ".")
	if len(id.wider) > 0 && label != strings.ToLower(label) && label == strings.ToUpper(label) {
		id.marks = []string{id.wider[0]}
	}
	return id
}

// ipv6 reads an address whose first group ends at nameEnd.
func (l *lexer) ipv6(start, nameEnd int) int {
	const shortest, longest = len("fe80::1"), 45
	if at(l.text, nameEnd) != ':' || nameEnd-start > len("fe80") || is(l.text, nameEnd+1, space) {
		return 0
	}
	rest := l.text[start:min(len(l.text), start+longest)]
	if !strings.Contains(rest, "::") && strings.Count(rest, ":") < 7 {
		return 0
	}
	written := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789abcdefABCDEF:"))]
	if len(written) < shortest {
		return 0
	}
	addr, err := netip.ParseAddr(written)
	if err != nil {
		return 0
	}
	l.yield(Identifier{Text: written, Key: "host:" + addr.String()})
	return start + len(written)
}
