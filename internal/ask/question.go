package ask

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/internal/safetext"
)

// Limits on what is shown and what is taken, in characters and lines.
const (
	MaxMessage = 4000
	MaxLines   = 50
	MaxText    = 4000 // of a text field's answer
)

// A Question is a message with either a form or a link.
type Question struct {
	Message string
	Fields  []Field // in the order shown; at least one must be required
	URL     string  // https, or http to this machine
}

// A Field is one string in a form. It never has a default.
type Field struct {
	Name        string
	Title       string
	Description string
	Choices     []string // the only values taken, the refusing one first; none means free text
	Optional    bool
	MayBeEmpty  bool // lets a required text be blank or left out
}

var fieldName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`)

// Check reports why q cannot be asked. [Call.Ask] calls it.
func (q Question) Check() error {
	switch {
	case strings.TrimSpace(q.Message) == "":
		return errors.New("the question has no message")
	case q.URL != "" && len(q.Fields) > 0:
		return errors.New("the question has both fields and a URL")
	case q.URL != "":
		return checkURL(q.URL)
	case !slices.ContainsFunc(q.Fields, func(f Field) bool { return !f.Optional }):
		return errors.New("a form needs a required field, or some clients accept it with nobody looking")
	}
	for i, f := range q.Fields {
		if !fieldName.MatchString(f.Name) {
			return fmt.Errorf("field name %q must be a letter and then up to 63 letters, digits, _ or -", f.Name)
		}
		if slices.ContainsFunc(q.Fields[:i], func(g Field) bool { return strings.EqualFold(f.Name, g.Name) }) {
			return fmt.Errorf("field %q appears twice", f.Name)
		}
		seen := make(map[string]bool, len(f.Choices))
		for _, c := range f.Choices {
			// A choice comes back as it was sent, so it cannot be escaped.
			if strings.TrimSpace(c) == "" || seen[c] || !safetext.IsLine(c, 0) {
				return fmt.Errorf("field %q: choice %+q is blank, repeated or has invisible characters", f.Name, c)
			}
			seen[c] = true
		}
	}
	return nil
}

// checkURL never quotes the URL, which may hold what it should not.
func checkURL(s string) error {
	u, err := url.Parse(s)
	if err != nil || u.Hostname() == "" || strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' }) {
		return errors.New("the URL must be absolute, in ASCII, and without spaces or backslashes")
	}
	if u.User != nil {
		return errors.New("the URL must not hold a user name or password")
	}
	addr, _ := netip.ParseAddr(u.Hostname())
	local := u.Hostname() == "localhost" || addr.IsLoopback()
	if u.Scheme == "https" || u.Scheme == "http" && local {
		return nil
	}
	return errors.New("the URL must be https, or http to localhost")
}

// params builds the request, using only what every client is known to take.
func (q Question) params() *mcp.ElicitParams {
	message := bound(q.Message)
	if q.URL != "" {
		return &mcp.ElicitParams{Mode: "url", Message: message, URL: q.URL}
	}
	form := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, f := range q.Fields {
		s := &jsonschema.Schema{Type: "string", Title: escape(f.Title), Description: escape(f.Description)}
		for _, c := range f.Choices {
			s.Enum = append(s.Enum, c)
		}
		if len(f.Choices) == 0 {
			s.MaxLength = new(MaxText)
			if !f.Optional && !f.MayBeEmpty {
				s.MinLength = new(1)
			}
		}
		form.Properties[f.Name] = s
		form.PropertyOrder = append(form.PropertyOrder, f.Name)
		if !f.Optional {
			form.Required = append(form.Required, f.Name)
		}
	}
	return &mcp.ElicitParams{Mode: "form", Message: message, RequestedSchema: form}
}

// escape spells out invisible characters, except line feeds.
func escape(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = safetext.Line(line, 0)
	}
	return strings.Join(lines, "\n")
}

// bound escapes a message, and shortens one that would push a client's buttons
// off the screen.
func bound(s string) string {
	text, _ := safetext.Paragraph(s, MaxLines-1, MaxMessage)
	return text
}
