package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

// A vault has a tagged secret in every place where one can sit.
type vault struct {
	// Case and Does are public. Does says how the tool is to go wrong.
	Case string `json:"case"`
	Does string `json:"does"`

	Text    string            `json:"text" planapply:"secret"`
	Number  int64             `json:"number" planapply:"secret"`
	Bytes   []byte            `json:"bytes" planapply:"secret"`
	List    []string          `json:"list" planapply:"secret"`
	Map     map[string]string `json:"map" planapply:"secret"`
	Raw     json.RawMessage   `json:"raw" planapply:"secret"`
	Decoded fussy             `json:"decoded" planapply:"secret"`
	Whole   Embedded          `json:"whole" planapply:"secret"`

	Nested      card            `json:"nested"`
	InList      []*card         `json:"in_list"`
	InMap       map[string]card `json:"in_map"`
	Credentials card            `json:"credentials"` // A guess hides this, so a reviewer can reveal it.
	Embedded    `planapply:"secret"`
}

// secretKeys name the same fields, for tools that have no Go type.
var secretKeys = []string{"text", "number", "bytes", "list", "map", "raw", "decoded", "whole", "digits", "promoted"}

type card struct {
	Holder string `json:"holder"`
	Digits string `json:"digits" planapply:"secret"`
}

type Embedded struct {
	Promoted string `json:"promoted"`
}

// A fussy quotes a piece of what it refuses, as the parsers of times and addresses do.
type fussy string

func (f *fussy) UnmarshalText(text []byte) error {
	if rest, bad := strings.CutPrefix(string(text), "bad "); bad {
		return fmt.Errorf("cannot parse %q", rest)
	}
	if strings.HasPrefix(string(text), "panic ") {
		panic(string(text))
	}
	*f = fussy(text)
	return nil
}

// A planter makes secrets, and keeps the markers that are in them.
type planter struct {
	mu      sync.Mutex
	random  *rand.Rand
	markers []string
}

func (p *planter) number() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := 1e14 + p.random.Int64N(1e14)
	p.markers = append(p.markers, strconv.FormatInt(n, 10))
	return n
}

// text surrounds a marker with what some surface would escape, split or shorten.
func (p *planter) text() string {
	n := p.number()
	around := []string{"", `"`, "\\", "é<&", " a b ", "\nx\n", "\u202e", strings.Repeat("y", 70)}
	return around[n%8] + "m" + strconv.FormatInt(n, 10) + around[n/8%8]
}

func (p *planter) vault(name, does string) vault {
	newCard := func() card { return card{Holder: "Al", Digits: p.text()} }
	raw, _ := json.Marshal(map[string][]any{p.text(): {p.text(), p.number()}})
	bytes := []byte(p.text())
	p.mu.Lock()
	p.markers = append(p.markers, base64.StdEncoding.EncodeToString(bytes))
	p.mu.Unlock()
	return vault{
		Case: name, Does: does, Text: p.text(), Number: p.number(), Bytes: bytes, List: []string{p.text()},
		Map: map[string]string{p.text(): p.text()}, Raw: raw, Decoded: fussy(p.text()), Whole: Embedded{p.text()},
		Nested: newCard(), InList: []*card{new(newCard())}, InMap: map[string]card{"a": newCard()},
		Credentials: newCard(), Embedded: Embedded{p.text()},
	}
}

func asJSON(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// echo quotes v as careless code would, in one of two ways.
func (v vault) echo() string {
	if len(v.Case)%2 == 0 {
		return asJSON(v)
	}
	return fmt.Sprintf("%d %s %s %q %v %v %v %v", v.Number, v.Bytes, v.Raw, v.Map, v.Text, v.List, *v.InList[0], v.Embedded)
}

// at returns the error, or raises the panic, that v asks for at a stage.
func (v vault) at(stage, more string) error {
	how, asked := strings.CutPrefix(v.Does, stage+" ")
	if !asked {
		return nil
	}
	err := errors.New(more + v.echo())
	switch how {
	case "panics":
		panic(err)
	case "is stale":
		return approval.Stale(err.Error())
	case "does nothing":
		return approval.NotApplied(err)
	case "loses track":
		return approval.Unknown(err)
	}
	return err
}

func (v vault) verdict() (approval.Verdict, error) {
	if v.Does == "policy denies" {
		return approval.Deny(v.echo()), nil
	}
	return approval.Ask(v.echo()), v.at("policy", "")
}

// An opening is an effect with secrets that its caller never sent.
type opening struct {
	Vault vault             `json:"vault"`
	Keys  map[string]string `json:"keys" planapply:"secret"`
	Boxed any               `json:"boxed"`
}

func (o opening) ownSecrets() string { return fmt.Sprintf("%+q", o.Keys) + asJSON(o.Boxed) }

func openAction(p *planter, name string, ran func(vault)) approval.Action[vault, opening, string] {
	type boxed struct {
		Inner string `json:"inner" planapply:"secret"`
	}
	keys := map[string]string{p.text(): p.text()}
	box := []any{boxed{p.text()}}
	return approval.Action[vault, opening, string]{
		Name: name,
		Plan: func(_ context.Context, _ approval.Call, v vault) (opening, error) {
			o := opening{Vault: v, Keys: keys, Boxed: box}
			if v.Does == "keys change" {
				o.Keys = map[string]string{p.text(): p.text()}
			}
			return o, v.at("plan", "")
		},
		Describe: func(o opening) (impact approval.Impact) {
			impact.Amounts = approval.Amounts{"keys": 1}
			switch o.Vault.Does {
			case "costs too much":
				impact.Amounts["keys"] = 1000
			case "apply loses track", "is blocked":
				impact.Resource = name
			case "has details":
				impact.Details = map[string]any{"card": o.Vault.Nested, "boxed": o.Boxed}
			case "has a brief":
				impact.Brief = o.Vault.InList
			case "is doubted":
				impact.NeedsPerson = o.ownSecrets()
			}
			return impact
		},
		RequiresApproval: func(_ context.Context, _ approval.Call, o opening) (approval.Verdict, error) {
			return o.Vault.verdict()
		},
		Preview: func(_ context.Context, _ approval.Call, o opening) (string, error) {
			if o.Vault.Does == "keys change" {
				return "", nil
			}
			return o.ownSecrets() + "\n" + o.Vault.echo(), o.Vault.at("preview", o.ownSecrets())
		},
		Apply: func(_ context.Context, _ approval.Call, o opening) (string, error) {
			ran(o.Vault)
			return o.Vault.echo(), o.Vault.at("apply", o.ownSecrets())
		},
	}
}

// addOpeners adds the same tool in each of the ways that there are to gate one.
func addOpeners(server *mcp.Server, a *mcpadapter.Adapter, p *planter, ran func(vault)) error {
	mcpadapter.AddPair(a, openAction(p, "pair", ran), nil)
	mcpadapter.AddSingle(a, openAction(p, "single", ran), nil)

	handle := func(_ context.Context, _ *mcp.CallToolRequest, v vault) (*mcp.CallToolResult, any, error) {
		ran(v)
		failed := v.Does == "apply reports"
		return &mcp.CallToolResult{IsError: failed, Content: []mcp.Content{&mcp.TextContent{Text: v.echo()}}}, nil, v.at("apply", "")
	}
	mcpadapter.AddGuarded(a, &mcp.Tool{Name: "guarded"}, handle, &mcpadapter.GuardOptions[vault]{
		Authorize:        func(_ context.Context, _ approval.Call, v vault) error { return v.at("authorize", "") },
		Recheck:          func(_ context.Context, _ approval.Call, v vault) error { return v.at("plan", "") },
		RequiresApproval: func(_ context.Context, _ approval.Call, v vault) (approval.Verdict, error) { return v.verdict() },
	})

	server.AddTool(&mcp.Tool{Name: "protected", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			var v vault
			_ = json.Unmarshal(req.Params.Arguments, &v) // It is sent malformed ones too.
			ran(v)
			return &mcp.CallToolResult{IsError: v.Does != "", StructuredContent: req.Params.Arguments}, nil
		})
	return a.Protect(&mcpadapter.ProtectOptions{Confirm: mcpadapter.ToolList{"protected"}, Secrets: secretKeys})
}
