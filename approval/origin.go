package approval

import (
	"fmt"
	"strings"
	"time"

	"github.com/planapply/planapply/internal/safetext"
)

// An Origin says that a value in a request's arguments came from content that
// outsiders wrote, and that the same caller read.
type Origin struct {
	// Value is an identifier, such as an address, or "[secret]" for a masked one.
	Value string `json:"value"`
	// Tool returned the content. For a resource it is the URI.
	Tool string `json:"tool"`
	// Time is when it did.
	Time time.Time `json:"time"`
}

// Line words o for a person, as one line with invisible characters escaped:
//
//	pat@other.example came from the result of read_mail, 2 minutes ago
//
// If now is zero it gives the time itself, which suits text that is read later.
func (o Origin) Line(now time.Time) string {
	when := "at " + o.Time.UTC().Format("2006-01-02 15:04 MST")
	if !now.IsZero() {
		when = timeAgo(now.Sub(o.Time))
	}
	return fmt.Sprintf("%s came from %s, %s", safetext.Line(o.Value, maxLabel), o.source(), when)
}

func (o Origin) source() string {
	name := safetext.Line(o.Tool, maxLabel)
	if strings.Contains(name, ":/") {
		return "the resource " + name
	}
	return "the result of " + name
}

func timeAgo(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return "a moment ago"
	case d < 2*time.Minute:
		return "1 minute ago"
	case d < 2*time.Hour:
		return fmt.Sprintf("%d minutes ago", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%d hours ago", d/time.Hour)
	}
	return fmt.Sprintf("%d days ago", d/day)
}
