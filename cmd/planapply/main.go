// Planapply decides the requests in an approval queue, reads its audit trail,
// serves it to an agent, and checks the tools of any MCP server.
//
// Run "planapply help" for its commands; docs/command.md is the reference.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/planapply/planapply/cmd/planapply/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	os.Exit(cli.Run(ctx, commands, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
