package reviewui

import (
	"bytes"
	"embed"
	"html/template"
	"strings"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/safetext"
)

var (
	//go:embed assets
	assets embed.FS

	stylesheet = asset("style.css")
	script     = asset("page.js")
)

// asset returns a file with the line endings that a browser will hash.
func asset(name string) string {
	data, err := assets.ReadFile("assets/" + name)
	if err != nil {
		panic(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// templates holds each page, set in the layout.
type templates map[string]*template.Template

// Text from outside reaches a template only through label, line or another of
// these functions, which bound it and make invisible characters visible.
func parseTemplates(w words) templates {
	layout := template.Must(template.New("layout.html").Funcs(template.FuncMap{
		"stylesheet": func() template.CSS { return template.CSS(stylesheet) },
		"script":     func() template.JS { return template.JS(script) },
		"query":      queryURL, "echo": echo, "capital": capital, "twin": twinState, "withdrawn": withdrawn,
		"typed": typed, "short": shortID,
		"label": label, "line": line, "sentence": sentence, "count": count, "group": group[int], "span": span,
		"state": stateName, "explain": stateMeaning, "event": eventWords, "quorums": quorums,
		"origin": w.origin, "headline": w.headline, "leftOut": leftOut,
		"when": w.when, "relative": w.relative, "amount": w.amount, "amounts": w.amounts,
	}).ParseFS(assets, "assets/layout.html", "assets/decide.html", "assets/batch.html", "assets/unseen.html"))
	pages := templates{}
	for _, name := range []string{"inbox", "several", "list", "request", "values", "revealed", "status", "rules", "figures", "error"} {
		pages[name] = template.Must(template.Must(layout.Clone()).ParseFS(assets, "assets/"+name+".html"))
	}
	return pages
}

func label(s string) string { return safetext.Line(s, 200) }
func line(s string) string  { return safetext.Line(s, 1200) }

// echo is line for a filter that is put back in its field, where it must keep
// its meaning: letters that only look like others stay as they are.
func echo(s string) string {
	if safetext.IsLine(s, maxParameter) {
		return s
	}
	return line(s)
}

// queryURL passes on a query that [query.only] has encoded, which the template
// would otherwise encode again.
func queryURL(encoded string) template.URL { return template.URL(encoded) }

// typed is line for what a person wrote, whose line breaks stay.
func typed(s string) string {
	text, _ := safetext.Paragraph(strings.ReplaceAll(s, "\r\n", "\n"), maxReason, 4*maxReason)
	return text
}

// A frame is what the layout is given.
type frame struct {
	Site, Title, Root, Tab string
	Home                   string
	Who                    approval.Principal
	AllTenants, LocalTimes bool
	Nav                    bool
	Page                   any
}

func (v *visit) render(status int, page, title string, data any) error {
	var out bytes.Buffer
	err := v.pages[page].Execute(&out, frame{
		Site: v.opts.Title, Home: v.opts.ServersURL, Title: title, Root: v.route.root(), Tab: v.route.path, Who: v.who,
		AllTenants: v.opts.AllTenants, LocalTimes: v.opts.Location == nil,
		Nav: v.who.ID != "" && len(v.route.methods) > 0, Page: data,
	})
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = v.w.Write(out.Bytes()) // Nobody is left to tell.
	return nil
}
