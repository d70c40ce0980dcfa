package clients

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"testing"
)

// node is a TypeScript client, run by driver.mjs. It takes one command at a time.
type node struct {
	in      io.Writer
	out     chan nodeMessage
	version string
}

type nodeMessage struct {
	Result, Question json.RawMessage
	Number           int
	Error            string
}

func dialNode(library string) func(*testing.T, *session) (conn, error) {
	return func(t *testing.T, s *session) (conn, error) {
		options, err := json.Marshal(object{
			"library": library, "modern": s.modern(), "capabilities": s.capabilities(),
			"command": s.command, "url": s.url, "token": s.token(),
			"sample": sample, "roots": []object{{"uri": s.root}},
		})
		if err != nil {
			return nil, err
		}
		in, lines := start(t, "node", "driver.mjs", string(options))
		n := &node{in: in, out: make(chan nodeMessage, 1)}
		go func() {
			defer close(n.out)
			for lines.Scan() {
				m := convert[nodeMessage](json.RawMessage(lines.Bytes()))
				if m.Question == nil {
					n.out <- m
					continue
				}
				// A failed write shows as the failure of the command in progress.
				go func() { _ = n.send(object{"answer": s.ask(m.Question), "number": m.Number}) }()
			}
		}()
		version, err := n.do(t.Context(), "connect", nil)
		n.version = convert[string](version)
		return n, err
	}
}

func (n *node) send(message object) error { return json.NewEncoder(n.in).Encode(message) }

func (n *node) do(ctx context.Context, command string, params object) (any, error) {
	if err := n.send(object{"command": command, "params": params}); err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case m, ok := <-n.out:
		switch {
		case !ok:
			return nil, errors.New("node has ended")
		case m.Error != "":
			return nil, errors.New(m.Error)
		}
		return m.Result, nil
	}
}

func (n *node) negotiated() string { return n.version }

func (n *node) list(ctx context.Context) (any, error) { return n.do(ctx, "list", nil) }

func (n *node) call(ctx context.Context, tool string, args object) (any, error) {
	return n.do(ctx, "call", object{"name": tool, "arguments": args})
}

func (n *node) read(ctx context.Context, uri string) (any, error) {
	return n.do(ctx, "read", object{"uri": uri})
}
