package reviewui

import (
	"bufio"
	"strings"

	"github.com/planapply/planapply/internal/safetext"
)

// The page shows this much of a preview, and links to the whole.
const (
	maxPreviewLines = 2000
	maxPreviewRunes = 200_000
)

// A preview is a request's preview as the page draws it.
type preview struct {
	Lines     []previewLine
	Shortened bool
}

type previewLine struct {
	Text  string
	Class string // For the style sheet.
}

func newPreview(text string) preview {
	if text == "" {
		return preview{}
	}
	lines, whole := safetext.Block(text, maxPreviewLines, maxPreviewRunes)
	p := preview{Shortened: !whole}
	for _, line := range lines {
		// On the page, a frame does the gutter's job.
		own, isOwn := strings.CutPrefix(line, safetext.Gutter)
		class := "context"
		switch {
		case !isOwn:
			class = "gap"
		case strings.HasPrefix(own, "+"):
			class = "added"
		case strings.HasPrefix(own, "-"):
			class = "removed"
		}
		p.Lines = append(p.Lines, previewLine{own, class})
	}
	return p
}

// writePreview adds all of a preview to a plan in plain text.
func writePreview(out *bufio.Writer, text string) {
	if text == "" {
		return
	}
	lines, _ := safetext.Block(text, 0, 0)
	_, _ = out.WriteString("preview:\n  " + strings.Join(lines, "\n  ") + "\n") // The caller's Flush meets the same error.
}
