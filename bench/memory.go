package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/sqlitestore"
	"github.com/planapply/planapply/mcpadapter"
)

// memoryUse measures the work whose cost is memory and not time.
func memoryUse(ctx context.Context, c config) error {
	return errors.Join(smallIntegers(ctx, c), wholeListing(ctx, c))
}

// compareMemory prints the ratio of two amounts, in MiB.
func (c config) compareMemory(r row, ours, theirs float64) {
	r.amounts = fmt.Sprintf("%.0f MiB beside %.0f MiB", ours, theirs)
	r.ratio = ours / theirs
	c.print(r)
}

// smallIntegers sends a megabyte of them to one handler, with and without a gate.
// BenchmarkMegabyte in package mcpadapter has other values and other gates.
func smallIntegers(ctx context.Context, c config) error {
	gate, err := approval.New(ctx, nil)
	if err != nil {
		return err
	}
	defer gate.Close()
	type list struct {
		Values []int `json:"values"`
	}
	bare := newServer()
	guarded := newServer()
	for _, server := range []*mcp.Server{bare, guarded} {
		mcp.AddTool(server, &mcp.Tool{Name: "store"}, func(context.Context, *mcp.CallToolRequest, list) (*mcp.CallToolResult, receipt, error) {
			return nil, receipt{"re_1"}, nil
		})
	}
	allow := func(context.Context, approval.Call, json.RawMessage) (approval.Verdict, error) {
		return approval.Allow(), nil
	}
	if err := mcpadapter.New(guarded, gate, nil).Protect(&mcpadapter.ProtectOptions{Auto: true, RequiresApproval: allow}); err != nil {
		return err
	}

	args := json.RawMessage(`{"values":[` + strings.Repeat("1,2,3,4,5,", 100_000) + `6]}`)
	ours, oursErr := allocatedByCall(ctx, guarded, args)
	theirs, theirsErr := allocatedByCall(ctx, bare, args)
	if err := errors.Join(oursErr, theirsErr); err != nil {
		return err
	}
	c.compareMemory(row{work: "allocated by a call with 1 MB of small integers, under Protect", beside: "no gate", target: 2}, ours, theirs)
	return nil
}

// allocatedByCall returns the MiB that one call allocates, the client's share included.
func allocatedByCall(ctx context.Context, server *mcp.Server, args json.RawMessage) (float64, error) {
	client, err := connect(ctx, server)
	if err != nil {
		return 0, err
	}
	defer client.Close()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err = callTool(ctx, client, "store", args)
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc-before.TotalAlloc) / (1 << 20), err
}

// wholeListing has the command print every request of a store, and of one a tenth as large.
func wholeListing(ctx context.Context, c config) error {
	dir, err := os.MkdirTemp("", "planapply-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	command := filepath.Join(dir, "planapply.exe")
	build := exec.CommandContext(ctx, "go", "build", "-o", command, "./cmd/planapply")
	build.Dir = ".."
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the command: %w: %s", err, output)
	}

	requests := min(100_000, c.stored)
	large, largeErr := heapOfListing(ctx, command, filepath.Join(dir, "large.db"), requests)
	small, smallErr := heapOfListing(ctx, command, filepath.Join(dir, "small.db"), requests/10)
	if err := errors.Join(largeErr, smallErr); err != nil {
		return err
	}
	work := fmt.Sprintf("the heap of list --limit 0 --json with %d requests", requests)
	c.compareMemory(row{work: work, beside: strconv.Itoa(requests / 10), target: 1.5}, large, small)
	return nil
}

// heapGoal matches, in the garbage collector's trace, the size that it lets the heap reach.
var heapGoal = regexp.MustCompile(`(\d+) MB goal`)

// heapOfListing returns the largest heap, in MiB, of the command while it lists a new store.
func heapOfListing(ctx context.Context, command, path string, requests int) (float64, error) {
	if err := fillFile(ctx, path, requests); err != nil {
		return 0, err
	}
	var trace bytes.Buffer
	list := exec.CommandContext(ctx, command, "list", "--store", path, "--state", "all", "--limit", "0", "--json")
	list.Env = append(os.Environ(), "GODEBUG=gctrace=1")
	list.Stderr = &trace
	output, err := list.Output()
	if err != nil {
		return 0, fmt.Errorf("listing: %w: %s", err, &trace)
	}
	if listed := bytes.Count(output, []byte(`"summary"`)); listed != requests {
		return 0, fmt.Errorf("the command listed %d requests of %d", listed, requests)
	}
	largest := 4.0 // The goal before the first collection.
	for _, match := range heapGoal.FindAllStringSubmatch(trace.String(), -1) {
		goal, err := strconv.ParseFloat(match[1], 64)
		if err != nil {
			return 0, err
		}
		largest = max(largest, goal)
	}
	return largest, nil
}

// fillFile makes a SQLite store that a server has used.
func fillFile(ctx context.Context, path string, requests int) error {
	s, err := sqlitestore.Open(ctx, path, nil)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := fill(ctx, database{Store: s, settle: func(context.Context) error { return nil }}, requests); err != nil {
		return err
	}
	gate, err := approval.New(ctx, &approval.Options{Store: s})
	if err != nil {
		return err
	}
	return gate.Close()
}
