package mcpadapter

import (
	"context"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/safetext"
)

// listed is how many requests a resource shows, since a model reads it whole.
const listed = 50

func (a *Adapter) addResources() {
	a.addResource("planapply://requests/pending", "pending_requests", "Your requests that wait for a person, newest first.",
		func(ctx context.Context, v approval.View) (*mcp.ReadResourceResult, error) {
			return a.requests(ctx, v, approval.StatePending)
		})
	a.addResource("planapply://requests/history", "request_history", "Your latest requests and how each stands, newest first.",
		func(ctx context.Context, v approval.View) (*mcp.ReadResourceResult, error) {
			return a.requests(ctx, v, "")
		})
	a.addResource("planapply://rules", "standing_rules", "The standing rules that let your calls run with nobody asked.", rules)
}

func (a *Adapter) addResource(uri, name, description string, read func(context.Context, approval.View) (*mcp.ReadResourceResult, error)) {
	resource := &mcp.Resource{URI: uri, Name: name, Description: description, MIMEType: "application/json"}
	a.server.AddResource(resource, func(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		// Options.Principal takes a tool call, so the read is dressed as one.
		x := a.newExchange(&mcp.CallToolRequest{
			Session: req.Session, Extra: req.Extra, ID: req.ID,
			Params: &mcp.CallToolParamsRaw{Meta: req.Params.Meta, Name: checkStatusName},
		}, uri)
		if err := x.identify(ctx); err != nil {
			return nil, err
		}
		return read(ctx, a.gate.AsCaller(x.who))
	})
}

// listResource returns a resource that holds fields, with rows added under key.
// If that is too long to send it keeps the first rows, and says so.
func listResource[Row any](key string, rows []Row, fields map[string]any) (*mcp.ReadResourceResult, error) {
	shown := len(rows)
	for {
		fields[key] = rows[:shown]
		data, err := exactjson.Marshal(fields)
		if err != nil {
			return nil, err
		}
		res := &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: string(safetext.JSON(data))}}}
		res.CacheScope = "private" // The default would let a proxy show it to other callers.
		if shown == 0 || encodedSize(res) <= maxReply {
			return res, nil
		}
		shown = min(shown/2, listed)
		fields["more"] = true
		fields["shortened"] = fmt.Sprintf("The list is too large to send, so %d of its %d %s are left out.", len(rows)-shown, len(rows), key)
	}
}

type requestRow struct {
	RequestID string         `json:"request_id"`
	Tool      string         `json:"tool"`
	Summary   string         `json:"summary"`
	Status    string         `json:"status"`
	State     approval.State `json:"state"`
	Risk      riskReply      `json:"risk"`
	Comments  []comment      `json:"comments,omitempty"`
	CreatedAt time.Time      `json:"created_at"`
	ExpiresAt time.Time      `json:"expires_at,omitzero"`
	ReviewURL string         `json:"review_url,omitempty"`
}

func (a *Adapter) requests(ctx context.Context, v approval.View, state approval.State) (*mcp.ReadResourceResult, error) {
	page, err := v.List(ctx, &approval.Filter{State: state, Limit: listed})
	if err != nil {
		return nil, err
	}
	rows := []requestRow{}
	for _, r := range page.Requests {
		s := a.status(r)
		rows = append(rows, requestRow{r.ID, r.Tool, r.Summary, s.Status, r.State, s.Risk, s.Comments, r.CreatedAt, r.ExpiresAt, s.ReviewURL})
	}
	return listResource("requests", rows, map[string]any{"more": page.Next != ""})
}

type ruleRow struct {
	ID        string           `json:"id"`
	Pattern   string           `json:"pattern"`
	Exact     bool             `json:"exact,omitempty"`
	Max       approval.Amounts `json:"max,omitempty"`
	Author    string           `json:"author"`
	ExpiresAt time.Time        `json:"expires_at,omitzero"`
}

func rules(ctx context.Context, v approval.View) (*mcp.ReadResourceResult, error) {
	inForce, err := v.Rules(ctx)
	if err != nil {
		return nil, err
	}
	rows := []ruleRow{}
	for _, r := range inForce {
		rows = append(rows, ruleRow{r.ID, r.Pattern, r.Exact, r.Max, r.Author.ID, r.ExpiresAt})
	}
	return listResource("rules", rows, map[string]any{})
}
