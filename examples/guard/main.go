// Command guard is a notes server on stdio. It shows an existing delete
// handler before and after the gate is put in front of it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

// before deletes whatever the model names.
func before(n *notebook) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	mcp.AddTool(server, deleteTool, n.delete)
	return server
}

// after has the same tool and handler. With nil options every call would ask.
func after(n *notebook, gate *approval.Gate) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	a := mcpadapter.New(server, gate, &mcpadapter.Options{CallerResolves: true})
	mcpadapter.AddGuarded(a, deleteTool, n.delete, &mcpadapter.GuardOptions[deleteArgs]{
		RequiresApproval: deletePolicy,
		Describe: func(in deleteArgs) approval.Impact {
			return approval.Impact{Summary: fmt.Sprintf("Delete the note %q", in.Name)}
		},
	})
	return server
}

func deletePolicy(_ context.Context, _ approval.Call, in deleteArgs) (approval.Verdict, error) {
	if strings.HasPrefix(in.Name, "scratch/") {
		return approval.Allow(), nil
	}
	return approval.Ask("a deleted note cannot be restored"), nil
}

func main() {
	unguarded := flag.Bool("before", false, "serve the tool as it was, with no gate")
	flag.Parse()
	if err := run(context.Background(), *unguarded); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, unguarded bool) error {
	if unguarded {
		return before(newNotebook()).Run(ctx, &mcp.StdioTransport{})
	}
	gate, err := approval.New(ctx, nil)
	if err != nil {
		return err
	}
	defer gate.Close()
	return after(newNotebook(), gate).Run(ctx, &mcp.StdioTransport{})
}
