package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/planapply/planapply/risk"
)

var (
	// fetchingVerbs bring in content whatever they are said of.
	fetchingVerbs = []string{"fetch", "browse", "crawl", "scrape", "download", "navigate", "search", "read"}
	// outsideNouns name what outsiders write.
	outsideNouns = []string{
		"mail", "email", "inbox", "message", "thread", "chat", "conversation", "history", "comment", "review", "issue", "ticket",
		"post", "page", "web", "url", "feed", "document", "doc", "content", "attachment", "transcript",
	}
	wordOfName = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
)

// mayFetch reports whether the tool's hints or its name say that it returns what outsiders wrote.
func (t tool) mayFetch() bool {
	if t.action == "" || t.gate == "" && !t.readOnly && t.byName.Category != risk.Read && t.byName.Category != risk.Unknown {
		return false
	}
	reads := t.readOnly && t.gate == "" || t.byName.Category == risk.Read
	for _, word := range wordOfName.FindAllString(t.name, -1) {
		word = strings.ToLower(word)
		if slices.Contains(fetchingVerbs, word) || reads && slices.Contains(outsideNouns, strings.TrimSuffix(word, "s")) {
			return true
		}
	}
	return reads && t.openWorld
}

// writeStarterOrigins only suggests, since a wrong guess would raise false alarms.
func writeStarterOrigins(out *strings.Builder, tools []tool) {
	var names []string
	for _, t := range tools {
		if t.mayFetch() {
			names = append(names, yamlName(t.action))
		}
	}
	if len(names) == 0 {
		return
	}
	fmt.Fprintf(out, `
# The tools under "from" seem to return what outsiders wrote. With this section, a gated call
# needs a person if it carries an address, link, number, path or id out of their results.
# Under "except" go the fields that the server itself sets, and under "trusted" the tools that
# return its own records.
# origins:
#   from: [%s]
#   except: [id]
#   trusted: []
`, strings.Join(names, ", "))
}
