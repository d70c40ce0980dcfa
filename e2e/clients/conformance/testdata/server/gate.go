// This file is half of a program. The test adds go-sdk's conformance server from
// the module cache, with two of its calls pointed at the functions below.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

var gated = flag.Bool("gated", false, "serve through NewHTTPHandler and Protect")

// newHandler stands in for mcp.NewStreamableHTTPHandler. Its gate allows every
// call, and prints the name of each tool that it was asked about.
func newHandler(getServer func(*http.Request) *mcp.Server, bare *mcp.StreamableHTTPOptions) http.Handler {
	if !*gated {
		return mcp.NewStreamableHTTPHandler(getServer, bare)
	}
	// Scenarios repeat one another's calls, and expect each to run.
	gate, err := approval.New(context.Background(), &approval.Options{RepeatWindow: -1})
	if err != nil {
		log.Fatal(err)
	}
	adapter := mcpadapter.New(getServer(nil), gate, &mcpadapter.Options{AllowAnonymous: true})
	err = adapter.Protect(&mcpadapter.ProtectOptions{
		Confirm: mcpadapter.ToolList{"*"},
		RequiresApproval: func(_ context.Context, c approval.Call, _ json.RawMessage) (approval.Verdict, error) {
			fmt.Println(c.Tool)
			return approval.Allow(), nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	return mcpadapter.NewHTTPHandler(getServer, nil)
}

// listenAndServe stands in for http.ListenAndServe. It first prints the server's
// URL, so that the system can choose the port.
func listenAndServe(address string, handler http.Handler) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", listener.Addr())
	return http.Serve(listener, handler)
}
