package repotest

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A page is what the checks need of a Markdown file.
type page struct {
	path    string
	code    []passage // The Go blocks.
	yaml    []passage
	links   []passage
	anchors map[string]bool
}

// A passage is text, and the file and line where it starts.
type passage struct{ at, text string }

var (
	fenceLine  = regexp.MustCompile("^\\s*(`{3,}|~{3,})\\s*([^\\s`]*)[^`]*$")
	heading    = regexp.MustCompile(`^#{1,6}\s+(.*?)(?:\s+#+)?\s*$`)
	codeSpan   = regexp.MustCompile("``.*?``|`[^`]*`")
	linkText   = regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`)
	linkTarget = regexp.MustCompile(`\]\(<?([^)\s>]+)|^\s*\[[^^\]][^\]]*\]:\s+<?([^\s>]+)|\b(?:href|src)="([^"]+)"`)
	htmlAnchor = regexp.MustCompile(`<a\s+(?:id|name)="([^"]+)"`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN\pM_ -]`)
)

func parse(path, text string) page {
	p := page{path: path, anchors: map[string]bool{}}
	fence := ""
	var blocks *[]passage // Where the open block is kept, or nil.
	for i, line := range strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n") {
		at := fmt.Sprintf("%s:%d", inRepo(path), i+1)
		m := fenceLine.FindStringSubmatch(line)
		switch {
		case fence == "" && m != nil:
			fence = m[1]
			if blocks = p.blocksIn(m[2]); blocks != nil {
				*blocks = append(*blocks, passage{at: at})
			}
		case fence == "":
			p.prose(at, line)
		case m != nil && m[2] == "" && strings.HasPrefix(m[1], fence):
			fence = ""
		case blocks != nil:
			(*blocks)[len(*blocks)-1].text += line + "\n"
		}
	}
	return p
}

func (p *page) blocksIn(language string) *[]passage {
	switch strings.ToLower(language) {
	case "go", "golang":
		return &p.code
	case "yaml":
		return &p.yaml
	}
	return nil
}

func (p *page) prose(at, line string) {
	if m := heading.FindStringSubmatch(line); m != nil { // Anchors are made as GitHub makes them.
		title := strings.ToLower(linkText.ReplaceAllString(m[1], "$1"))
		slug := strings.ReplaceAll(notInSlug.ReplaceAllString(title, ""), " ", "-")
		anchor := slug
		for n := 1; p.anchors[anchor]; n++ {
			anchor = fmt.Sprint(slug, "-", n)
		}
		p.anchors[anchor] = true
	}
	line = codeSpan.ReplaceAllString(line, "")
	for _, m := range htmlAnchor.FindAllStringSubmatch(line, -1) {
		p.anchors[m[1]] = true
	}
	for _, m := range linkTarget.FindAllStringSubmatch(line, -1) {
		p.links = append(p.links, passage{at, m[1] + m[2] + m[3]})
	}
}

func TestParse(t *testing.T) {
	p := parse("a.md", strings.ReplaceAll(`# The 'Op.Run' call, [again](b.md)
## Keys
## Keys
'f[T](x)' and ['x'](c.md#x "title")
[ref]: d.md
''''sh
# no heading [no](link.md)
'''go
''''
  '''go
  x := f[T](y)
  '''`, "'", "`"))
	require.Equal(t, map[string]bool{"the-oprun-call-again": true, "keys": true, "keys-1": true}, p.anchors)
	require.Equal(t, []passage{{"a.md:1", "b.md"}, {"a.md:4", "c.md#x"}, {"a.md:5", "d.md"}}, p.links)
	require.Equal(t, []passage{{"a.md:10", "  x := f[T](y)\n"}}, p.code)
}
