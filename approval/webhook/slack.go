package webhook

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/planapply/planapply/internal/safetext"
)

type slackMessage struct {
	Text        string       `json:"text"` // For notifications.
	Markdown    bool         `json:"mrkdwn"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
	Blocks      []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type     string      `json:"type"`
	Text     *slackText  `json:"text,omitempty"`
	Elements []slackText `json:"elements,omitempty"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji *bool  `json:"emoji,omitempty"`
}

var headlines = map[string]string{
	"request.queued":   "Approval needed",
	"request.approved": "Approved",
	"request.rejected": "Rejected",
	"request.expired":  "Expired",
	"request.unknown":  "Outcome unknown: please check",
	"request.resolved": "Outcome recorded",

	"request.reminder":  "Still waiting for approval",
	"request.voted":     "Approved in part",
	"request.raised":    "More approval needed",
	"request.blocked":   "Approved, but it cannot start",
	"request.withdrawn": "Withdrawn by its caller",
	"request.applied":   "Done",
	"request.failed":    "Failed",
	"request.stale":     "Stopped: the plan is out of date", // Some of a batch may have run.
	"request.erased":    "Erased",
}

// forSlack keeps outside text in plain_text objects, in which Slack formats
// nothing. Only the headline and the page's link are markup.
func forSlack(m Message) slackMessage {
	d, headline := m.Data, cmp.Or(headlines[m.Type], "Update")
	if d.SameAs != nil && d.State.Waiting() {
		headline += " (a repeat)"
	}
	title := "*" + headline + "*"
	if d.URL != "" {
		title += " · <" + slackEscaper.Replace(d.URL) + "|Open the request>"
	}
	facts := []slackText{plain("For " + d.Principal), plain("Action: " + d.Tool)}
	add := func(name, value string) {
		if value != "" {
			facts = append(facts, plain(name+": "+value))
		}
	}
	add("Tenant", d.Tenant)
	if d.Risk != 0 {
		add("Risk", d.Risk.String())
	}
	if d.SameAs != nil {
		add("Repeat", "the same as request "+d.SameAs.RequestID+", which is "+string(d.SameAs.State))
	}
	add("Decided by", strings.Join(d.By, ", "))
	add("Reason", d.Reason)
	add("Request", d.RequestID)
	summary := plain(cmp.Or(d.Summary, d.Tool))
	blocks := []slackBlock{
		{Type: "section", Text: &slackText{Type: "mrkdwn", Text: title}},
		{Type: "section", Text: &summary},
	}
	for _, o := range d.Origins {
		blocks = append(blocks, slackBlock{Type: "section", Text: new(plain(o.Line(time.Time{})))})
	}
	blocks = append(blocks, slackBlock{Type: "context", Elements: facts})
	return slackMessage{Text: headline + ": " + summary.Text, Blocks: blocks}
}

var (
	slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// Slack finds bare links and mentions by itself, and users cannot tell
	// that the agent wrote them.
	defuser = strings.NewReplacer("://", "[:]//", "@", "＠")
	domain  = regexp.MustCompile(`\.(\pL\pL)`)
)

// plain makes s inert. Escaping takes five characters for one at most, which
// keeps the result under Slack's limit of 3,000.
func plain(s string) slackText {
	s = domain.ReplaceAllString(defuser.Replace(safetext.Line(s, 550)), "[.]$1")
	return slackText{Type: "plain_text", Text: slackEscaper.Replace(s), Emoji: new(false)}
}
