package policycmd

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/upstream"
)

// A fileAndServer reads the arguments FILE [-- COMMAND [ARGS...] | --url URL].
type fileAndServer struct {
	server    upstream.Target
	hasServer bool
}

func (f *fileAndServer) checkArgs(cmd *cobra.Command, args []string) (err error) {
	files := len(args)
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		files = dash
	}
	if files != 1 {
		return cli.Usagef("give one policy file, and put -- before a server's command")
	}
	f.hasServer, err = f.server.Optional(args[1:])
	return err
}

// tools lists the server's tools. They are nil only if no server is given.
func (f *fileAndServer) tools(ctx context.Context, args []string) ([]*mcp.Tool, error) {
	if !f.hasServer {
		return nil, nil
	}
	tools, err := f.server.Tools(ctx, args[1:])
	return append([]*mcp.Tool{}, tools...), err
}
