package proxy

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/mcpadapter/proxy/internal/link"
)

// sessions tell the adapter what the client can show. A modern request says that
// itself, so its session is blank. A legacy one's holds the client's initialize.
type sessions struct {
	mu       sync.Mutex
	byClient map[*link.Client]*mcp.ServerSession
}

// of returns the session of a legacy client, or the blank one for nil.
func (s *sessions) of(server *mcp.Server, client *link.Client) (*mcp.ServerSession, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if session := s.byClient[client]; session != nil {
		return session, nil
	}
	state := &mcp.ServerSessionState{NegotiatedProtocolVersion: link.ModernVersion}
	if client != nil {
		params := &mcp.InitializeParams{ProtocolVersion: client.Version, Capabilities: &mcp.ClientCapabilities{}}
		// What cannot be read is not declared, and the client is then asked nothing.
		_ = json.Unmarshal(client.Info, &params.ClientInfo)
		_ = json.Unmarshal(client.Capabilities["elicitation"], &params.Capabilities.Elicitation)
		state = &mcp.ServerSessionState{InitializeParams: params, InitializedParams: &mcp.InitializedParams{}, NegotiatedProtocolVersion: client.Version}
	}
	unused, _ := mcp.NewInMemoryTransports()
	session, err := server.Connect(context.Background(), unused, &mcp.ServerSessionOptions{State: state})
	if err != nil {
		return nil, err
	}
	if s.byClient == nil {
		s.byClient = map[*link.Client]*mcp.ServerSession{}
	}
	s.byClient[client] = session
	return session, nil
}

func (s *sessions) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, session := range s.byClient {
		_ = session.Close() // Nothing was ever written to it.
	}
}
