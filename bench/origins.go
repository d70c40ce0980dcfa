package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/mcpadapter"
)

// serveOrigins, in the environment, makes this program the server that [origins] calls over stdio.
const serveOrigins = "BENCH_SERVE_ORIGINS"

func init() {
	if os.Getenv(serveOrigins) == "" {
		return
	}
	if err := originsServer(context.Background()); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

const paragraph = "Thank you for the quick answer. The chair came on Tuesday, but one of its legs is loose, and I would " +
	"rather have it repaired than send it back. Could somebody call before they come? I am at home most mornings.\n\n"

// contents are kinds of result. Each is its item again and again, with other values each time.
var contents = map[string]string{
	"article": strings.Repeat(paragraph, 20) + "See https://news.example/story/%[1]d, or write to desk%[1]d@news.example.\n\n",
	"mail": "From: Sam Lee <sam.lee%[1]d@customer.example>\nDate: 14 March 2026, 09:30\nSubject: The armchair\n\n" +
		strings.Repeat(paragraph, 4) +
		"There are 2 photos at https://photos.example/album/%[1]d, and my number is +44 7700 9%05[1]d.\n\n",
	"records": `{"id":"%[1]d","from":"sam.lee%[1]d@customer.example","at":"2026-03-14T09:30:00Z",` +
		`"link":"https://desk.example/tickets/%[1]d","subject":"One leg of the armchair is loose"},`,
}

type readArgs struct {
	Kind  string `json:"kind"`
	Bytes int    `json:"bytes"`
}

func (r readArgs) text() string {
	var text strings.Builder
	for i := 1; text.Len() < r.Bytes; i++ {
		fmt.Fprintf(&text, contents[r.Kind], i)
	}
	if r.Kind == "records" {
		return "[" + strings.TrimSuffix(text.String(), ",") + "]"
	}
	return text.String()
}

type usage struct {
	Allocated uint64 `json:"allocated"`
	Stored    int64  `json:"stored"`
}

// originsServer has one handler under two names, of which it tracks one.
func originsServer(ctx context.Context) error {
	memory := store.NewMemory(nil)
	gate, err := approval.New(ctx, &approval.Options{Store: memory})
	if err != nil {
		return err
	}
	defer gate.Close()
	server := newServer()
	texts := map[readArgs]string{} // The client makes one call at a time.
	for _, name := range []string{"tracked", "bare"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(_ context.Context, _ *mcp.CallToolRequest, in readArgs) (*mcp.CallToolResult, any, error) {
			if texts[in] == "" {
				texts[in] = in.text()
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: texts[in]}}}, nil, nil
		})
	}
	mcp.AddTool(server, &mcp.Tool{Name: "usage"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, usage, error) {
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		stored, _ := memory.Usage()
		return nil, usage{Allocated: m.TotalAlloc, Stored: stored}, nil
	})
	if err := mcpadapter.New(server, gate, nil).TrackOrigins(&mcpadapter.OriginOptions{From: []string{"tracked"}}); err != nil {
		return err
	}
	return server.Run(ctx, &mcp.StdioTransport{})
}

// origins compares a result that is tracked with the same one untracked, and with a smaller one.
func origins(ctx context.Context, c config) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.Env = append(os.Environ(), serveOrigins+"=1")
	cmd.Stderr = os.Stderr
	client, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	read := func(tool, kind string, size int) side {
		return func(int) error {
			_, err := callTool(ctx, client, tool, readArgs{Kind: kind, Bytes: size})
			return err
		}
	}

	const usual = 100_000
	for _, kind := range []string{"article", "mail", "records"} {
		r := row{work: "100 kB of " + kind + " over stdio, tracked", beside: "untracked", target: 1.10}
		if err := c.compare(r, 1, read("tracked", kind, usual), read("bare", kind, usual)); err != nil {
			return err
		}
	}
	r := row{work: fmt.Sprintf("%d kB of mail, tracked", c.result/1000), beside: "a tenth of it"}
	err = c.compare(r, 1, read("tracked", "mail", c.result), read("tracked", "mail", c.result/10))
	if err != nil {
		return err
	}
	for _, kind := range []string{"mail", "records"} {
		for _, size := range []int{c.result / 10, c.result} {
			_, warmErr := allocatedBy(ctx, client, read("bare", kind, size))
			bare, bareErr := allocatedBy(ctx, client, read("bare", kind, size))
			tracked, err := allocatedBy(ctx, client, read("tracked", kind, size))
			if err := errors.Join(warmErr, bareErr, err); err != nil {
				return err
			}
			fmt.Printf("%d kB of %s: the server allocates %.1f MB tracked and %.1f MB untracked, and then stores %d kB\n",
				size/1000, kind, float64(tracked.Allocated)/1e6, float64(bare.Allocated)/1e6, tracked.Stored/1000)
		}
	}
	return nil
}

// allocatedBy returns what the server allocates for some work, and what it stores after it.
func allocatedBy(ctx context.Context, client *mcp.ClientSession, work side) (usage, error) {
	measure := func() (usage, error) {
		res, err := callTool(ctx, client, "usage", struct{}{})
		if err != nil {
			return usage{}, err
		}
		var u usage
		err = json.Unmarshal([]byte(res.Content[0].(*mcp.TextContent).Text), &u)
		return u, err
	}
	before, beforeErr := measure()
	workErr := work(0)
	after, err := measure()
	after.Allocated -= before.Allocated
	return after, errors.Join(beforeErr, workErr, err)
}
