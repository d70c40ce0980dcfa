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
	// Write, if positive, has the handler write that many bytes to a store.
	Write int64 `json:"write"`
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
	spare := store.NewMemory(nil)
	texts := map[readArgs]string{} // The client makes one call at a time.
	for _, name := range []string{"tracked", "bare"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(ctx context.Context, _ *mcp.CallToolRequest, in readArgs) (*mcp.CallToolResult, any, error) {
			if texts[in] == "" {
				texts[in] = in.text()
			}
			if in.Write > 0 {
				if err := spare.Write(ctx, store.Put("written", 1, make([]byte, in.Write))); err != nil {
					return nil, nil, err
				}
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: texts[in]}}}, nil, nil
		})
	}
	mcp.AddTool(server, &mcp.Tool{Name: "usage"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, usage, error) {
		// Two collections empty the pools of buffers, so that each call allocates its own.
		runtime.GC()
		runtime.GC()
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
	r := reader{ctx: ctx, client: client}
	if err := r.usual(c); err != nil {
		return err
	}
	return r.large(c)
}

// A reader calls the tools of [originsServer].
type reader struct {
	ctx    context.Context
	client *mcp.ClientSession
}

func (r reader) side(tool string, args readArgs) side {
	return func(int) error {
		_, err := callTool(r.ctx, r.client, tool, args)
		return err
	}
}

// usual measures 100 kB. The target is a tenth of the call plus one write, so the
// untracked side writes as many bytes as tracking does, to a store of the same kind.
func (r reader) usual(c config) error {
	var results []readArgs
	for _, kind := range []string{"article", "mail", "records"} {
		args := readArgs{Kind: kind, Bytes: 100_000}
		// Sizes are taken first, since a store that is full makes room as it writes.
		before, after, err := r.usageAround(r.side("tracked", args))
		if err != nil {
			return err
		}
		args.Write = after.Stored - before.Stored
		results = append(results, args)
	}
	for _, written := range results {
		tracked := readArgs{Kind: written.Kind, Bytes: written.Bytes}
		ratio := row{
			work:   "100 kB of " + tracked.Kind + " over stdio, tracked",
			beside: fmt.Sprintf("untracked plus one write of %d bytes to memory", written.Write),
			target: 1.10,
		}
		if err := c.compare(ratio, 1, r.side("tracked", tracked), r.side("bare", written)); err != nil {
			return err
		}
	}
	return nil
}

// maxStored is the bound of one caller's origins, as docs/origins.md gives it.
const maxStored = 1 << 20

// large compares a large result with a tenth of it, in time and in memory.
func (r reader) large(c config) error {
	for _, kind := range []string{"mail", "records"} {
		whole := readArgs{Kind: kind, Bytes: c.result}
		tenth := readArgs{Kind: kind, Bytes: c.result / 10}
		ratio := row{work: fmt.Sprintf("%d kB of %s, tracked", c.result/1000, kind), beside: "a tenth of it"}
		if err := c.compare(ratio, 1, r.side("tracked", whole), r.side("tracked", tenth)); err != nil {
			return err
		}
		for _, args := range []readArgs{tenth, whole} {
			start, bare, bareErr := r.usageAround(r.side("bare", args))
			before, after, err := r.usageAround(r.side("tracked", args))
			if err := errors.Join(bareErr, err); err != nil {
				return err
			}
			fmt.Printf("    %d kB: the server allocates %.1f MB tracked and %.1f MB untracked, and then stores %d kB\n", args.Bytes/1000,
				float64(after.Allocated-before.Allocated)/1e6, float64(bare.Allocated-start.Allocated)/1e6, after.Stored/1000)
			if after.Stored > maxStored {
				return fmt.Errorf("the store holds %d bytes, which is past the bound", after.Stored)
			}
		}
	}
	return nil
}

// usageAround returns the server's usage before some work and after it.
func (r reader) usageAround(work side) (before, after usage, err error) {
	measure := func(u *usage) error {
		res, err := callTool(r.ctx, r.client, "usage", struct{}{})
		if err != nil {
			return err
		}
		return json.Unmarshal([]byte(res.Content[0].(*mcp.TextContent).Text), u)
	}
	err = errors.Join(measure(&before), work(0), measure(&after))
	return before, after, err
}
