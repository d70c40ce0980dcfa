package identifier

import (
	"path"
	"slices"
	"strings"
)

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
		switch l.text[end] {
		case '(':
			open++
		case ')':
			open--
		}
		if open < 0 {
			break
		}
	}
	for end > i && !is(l.text, end-1, letter|digit) && strings.IndexByte(`.,;:!?'*_~\`, l.text[end-1]) >= 0 {
		end--
	}
	return end
}

// url yields a URL. rest is what follows its scheme.
func (l *lexer) url(written, rest string) {
	authority := rest[:skipTo(rest, 0, slash|startsQuery)]
	tail := rest[len(authority):]
	hostAndPort := plain(unescapePercents(authority[strings.LastIndexByte(authority, '@')+1:]))
	hostEnd := skip(hostAndPort, 0, letter|digit|joiner)
	host := normalHost(hostAndPort[:hostEnd])
	if host == "" {
		for _, part := range partsOf(rest, l.scope) {
			l.yield(part)
		}
		return
	}

	id := hostIdentifier(written, hostAndPort, host)
	tail = unescapePercents(tail)
	urlPath := tail[:skipTo(tail, 0, startsQuery)]
	if exact := strings.TrimRight(tail, "/"); exact != "" {
		id.addPage(strings.ToLower(exact), l.scope)
	}
	// A list of URLs with no spaces reads as one, so whatever follows the host is searched.
	afterPort := skip(hostAndPort, min(hostEnd+1, len(hostAndPort)), digit)
	id.Parts = slices.Concat(partsOf(hostAndPort[afterPort:], l.scope), segmentsOf(urlPath, l.scope), partsOf(tail[len(urlPath):], l.scope))
	l.yield(id)
}

// addPage turns a host into a URL on it. tail is all that follows the host. Key
// keeps the whole of it, so that vouching for one URL vouches for no other.
func (id *Identifier) addPage(tail string, s scope) {
	hostKey := id.Key
	host := strings.TrimPrefix(hostKey, "host:")
	id.Key = "url:" + host + tail
	id.marks = append(id.marks, hostKey)
	page := tail[:skipTo(tail, 0, startsQuery)]
	if !strings.HasPrefix(page, "/") {
		page = "/" + page
	}
	page = path.Clean(page)
	if page != "/" && page != tail {
		id.alike = []string{"url:" + host + page}
		id.marks = append(id.marks, id.alike...)
	}
	if s.marksOnly {
		return
	}
	id.wider = append(id.wider, hostKey)
	for _, folder := range foldersOf(page[1:]) {
		id.wider = append(id.wider, "url:"+host+"/"+folder)
	}
}

// HostOf returns the host of the URL that has the given key.
func HostOf(key string) (Identifier, bool) {
	rest, isURL := strings.CutPrefix(key, "url:")
	if !isURL {
		return Identifier{}, false
	}
	host := rest[:skip(rest, 0, letter|digit|joiner)]
	return hostIdentifier(host, host, host), true
}
