package identifier

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxSegments bounds the keys of one path.
	maxSegments = 16
	// maxSpacedPath is the longest field that is taken for a path with spaces in it.
	maxSpacedPath = 300
)

// notFolders start media types and time zones, which only look like paths.
var notFolders = []string{
	"text", "image", "audio", "video", "application", "multipart", "font",
	"africa", "america", "asia", "atlantic", "australia", "europe", "indian", "pacific",
}

// abbreviations matches such pairs as EUR/USD and CI/CD.
var abbreviations = regexp.MustCompile(`^[A-Z]{1,3}/[A-Z]{1,3}$`)

func isSlash(b byte) bool { return b == '/' || b == '\\' }

// anchoredPath reads a path that starts with /, ~/, ./ or a hidden name.
func (l *lexer) anchoredPath(start int) int {
	text := l.text
	before := at(text, start-1)
	if before == '<' || is(text, start-1, letter|digit) {
		return 0 // A closing tag, or the end of something else.
	}
	if text[start] == '.' && is(text, start+1, letter) && before != '.' {
		nameEnd := l.nameEnd(start + 1)
		if isSlash(at(text, nameEnd)) {
			return l.path(start)
		}
		if at(text, nameEnd) != '@' && !strings.Contains(text[start+1:l.trimJoiners(start+1, nameEnd)], ".") {
			return l.path(start) // As in .env, and not in .other.example.
		}
		return 0
	}
	for _, anchor := range []string{"", "~", ".", ".."} {
		if strings.HasPrefix(text[start:], anchor) && isSlash(at(text, start+len(anchor))) {
			return l.path(start)
		}
	}
	return 0
}

// relativePath reads a path that starts with a name or a drive.
func (l *lexer) relativePath(start, nameEnd int) int {
	if nameEnd == start+1 && at(l.text, nameEnd) == ':' && isSlash(at(l.text, nameEnd+1)) {
		return l.path(start)
	}
	if !isSlash(at(l.text, nameEnd)) {
		return 0
	}
	if word, ok := l.numberWord(start); ok && word.end >= nameEnd {
		return 0 // As in 030/1234567 or 14/03/2026.
	}
	return l.path(start)
}

func (l *lexer) path(start int) int {
	text := l.text
	end := start + 1
	if at(text, end) == ':' {
		end++
	}
	for is(text, end, letter|digit|joiner) || isSlash(at(text, end)) {
		end++
	}
	if at(text, end) == '@' && is(text, end-1, letter|digit) { // As in to/pat@other.example.
		end = start + max(0, strings.LastIndexAny(text[start:end], `/\`))
	}
	written := text[start:l.trimJoiners(start, end)]
	if strings.HasPrefix(written, "//") && is(written, 2, letter|digit) {
		if host, _, _ := strings.Cut(written[2:], "/"); isHost(normalHost(host)) {
			return start + 2 // A URL that takes its scheme from the page.
		}
	}

	parts := segmentsOf(written, l.scope)
	// A file's name alone says too little about which file it is.
	parts = slices.DeleteFunc(parts, func(part Identifier) bool { return strings.HasPrefix(part.Key, "path:") && len(part.Parts) == 0 })
	if id, ok := pathIdentifier(written); ok && (l.scope.marksOnly || !abbreviations.MatchString(written)) {
		id.Parts = parts
		l.yield(id)
		return end
	}
	for _, part := range parts {
		l.yield(part)
	}
	return end
}

// segmentsOf returns the identifiers in the segments of a path.
func segmentsOf(written string, s scope) []Identifier {
	if strings.Contains(written, "://") {
		return partsOf(written, s) // One URL inside another.
	}
	var parts []Identifier
	for start := 0; start < len(written); {
		end := skipTo(written, start, slash)
		if segment := written[start:end]; classesIn(segment)&telling != 0 && segment != written {
			parts = append(parts, partsOf(segment, s)...)
		}
		start = end + 1
	}
	return parts
}

// pathIdentifier leaves the root out of a path's keys, since ~/.ssh/id and
// /home/ana/.ssh/id can be one file.
func pathIdentifier(written string) (Identifier, bool) {
	slashed := strings.ToLower(strings.ReplaceAll(written, `\`, "/"))
	if at(slashed, 1) == ':' {
		slashed = slashed[2:]
	}
	if strings.HasPrefix(written, "HOME/") { // What is left of $HOME.
		slashed = "~" + slashed[len("HOME"):]
	}
	anchored := !is(slashed, 0, letter|digit)
	absolute := at(slashed, 0) == '/'
	normal := path.Clean("/" + strings.TrimPrefix(slashed, "~"))[1:]
	first, _, nested := strings.Cut(normal, "/")
	_, isFile := cutExtension(path.Base(normal))
	isFile = isFile || strings.Contains(normal, "/.")
	letters := count(normal, letter)
	if letters < len("hr") || !anchored && (letters < len("etc") || !isFile && slices.Contains(notFolders, first)) {
		return Identifier{}, false
	}

	id := Identifier{Text: written, Key: "path:" + normal, weak: !nested || !anchored && !isFile}
	if rest := inHomeFolder(slashed[0], normal); rest != "" {
		id.weak = false
		id.marks = []string{"home:" + rest}
		id.alike = []string{"home:" + rest}
		for _, folder := range foldersOf(rest) {
			id.wider = append(id.wider, "home:"+folder)
		}
	}
	if !nested {
		return id, true
	}
	folders := foldersOf(normal)
	if !absolute || first == "home" || first == "users" {
		folders = folders[1:] // Links to /docs and /home are on most web pages.
	}
	for _, folder := range folders {
		id.wider = append(id.wider, "path:"+folder)
	}
	ending := path.Base(normal)
	if ending[0] == '.' {
		id.wider = append(id.wider, "path:"+ending) // Unlike notes.txt, a name such as .env says which file is meant.
	}
	for rest, n := path.Dir(normal), 0; rest != "." && n < maxSegments; n++ {
		ending = path.Base(rest) + "/" + ending
		id.alike = append(id.alike, "path:"+ending)
		if n == 0 {
			id.marks = append(id.marks, "ending:"+ending)
		}
		if n == 0 && !absolute {
			id.alike = append(id.alike, "ending:"+ending)
		}
		rest = path.Dir(rest)
	}
	return id, true
}

// inHomeFolder returns where a path leads from a user's home folder, or "" if it
// is in none. anchor is the first byte that was written.
func inHomeFolder(anchor byte, normal string) string {
	top, rest, _ := strings.Cut(normal, "/")
	switch {
	case anchor == '~':
		return normal
	case anchor == '/' && top == "root":
		return rest
	case anchor == '/' && (top == "home" || top == "users"):
		_, rest, _ = strings.Cut(rest, "/")
		return rest
	}
	return ""
}

// foldersOf returns the starts of a clean, relative path. The path itself is one of them.
func foldersOf(clean string) []string {
	var folders []string
	for i := 1; i <= len(clean) && len(folders) < maxSegments; i++ {
		if i == len(clean) || clean[i] == '/' {
			folders = append(folders, clean[:i])
		}
	}
	return folders
}

// spacedPath reads a whole field such as "/Shared/Q3 plan.doc". Prose does not
// show where such a path ends, so there it is found in pieces, which are its parts.
func spacedPath(field string) (Identifier, bool) {
	if len(field) > maxSpacedPath || !strings.ContainsAny(field, `/\`) || strings.ContainsAny(field, "\n@") ||
		strings.Contains(field, "..") || strings.Contains(field, "://") {
		return Identifier{}, false
	}
	anchored := isSlash(field[0]) || isSlash(at(field, 1)) && !is(field, 0, letter|digit) || startsWithDrive(field)
	if _, isFile := cutExtension(field); !anchored && !isFile {
		return Identifier{}, false
	}
	id, ok := pathIdentifier(field)
	// [Find] adds the pieces that would count in prose. The last counts whatever its
	// shape, as "Drive/Legal" does in "/Team Drive/Legal Holds".
	for _, word := range slices.Backward(strings.Fields(field)) {
		if piece, isPath := pathIdentifier(word); isPath && strings.ContainsAny(word, `/\`) {
			piece.weak = false
			id.Parts = []Identifier{piece}
			break
		}
	}
	return id, ok
}

func startsWithDrive(text string) bool {
	return is(text, 0, letter) && at(text, 1) == ':' && isSlash(at(text, 2))
}

// fileName reads a name such as report.pdf.
func (l *lexer) fileName(start, nameEnd int) int {
	written := l.text[start:l.trimJoiners(start, nameEnd)]
	base, ok := cutExtension(written)
	if !ok {
		return 0
	}
	l.yield(Identifier{Text: written, Key: "path:" + strings.ToLower(written), Parts: partsOf(base, l.scope), weak: true})
	return nameEnd
}

// cutExtension returns a file's name without its extension, if it has one.
func cutExtension(name string) (base string, ok bool) {
	dot := strings.LastIndexByte(name, '.')
	extension := name[dot+1:]
	isWord := extension != "" && len(extension) <= len("properties") && skip(extension, 0, letter) == len(extension)
	if dot < 2 || !isWord && !isShortExtension(extension) {
		return "", false
	}
	return name[:dot], true
}

func isShortExtension(text string) bool {
	return len(text) <= len("xlsx") && is(text, 0, letter) && skip(text, 0, letter|digit) == len(text)
}
