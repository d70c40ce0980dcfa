package redact

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/exactjson"
)

// shortestEcho is the length below which a secret would match by chance.
const shortestEcho = 4

// Echoes masks, in text that may quote data, the strings that [Mask] hid when it
// made masked from data. A secret of several lines is masked line by line, as a
// diff would quote it.
func Echoes(text string, data, masked []byte) string {
	if bytes.Equal(data, masked) {
		return text
	}
	shown := map[string]bool{}
	for _, line := range linesIn(masked) {
		shown[line] = true
	}
	hidden := slices.DeleteFunc(linesIn(data), func(line string) bool { return shown[line] || len(line) < shortestEcho })
	// The longest first, since one may start with another.
	slices.SortFunc(hidden, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range hidden {
		pairs = append(pairs, secret, "[secret]")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// linesIn returns the lines of every string in a JSON value.
func linesIn(data []byte) (lines []string) {
	var walk func(n exactjson.Node)
	walk = func(n exactjson.Node) {
		if n.Kind == exactjson.String {
			for line := range strings.Lines(n.Text) {
				lines = append(lines, strings.TrimSpace(line))
			}
		}
		for _, kid := range n.Kids {
			walk(kid)
		}
	}
	root, _ := exactjson.Parse(data) // What is not JSON holds no strings.
	walk(root)
	return lines
}
