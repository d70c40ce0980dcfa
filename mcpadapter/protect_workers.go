package mcpadapter

import (
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A worker runs an action without passing through the server's middleware, so
// the gate is told of each action whose tool [Adapter.Protect] hides. Tools and
// protectors can come in either order.
type workable struct {
	mu         sync.Mutex
	tools      map[string]*mcp.Tool // By action, the tool that causes its effect.
	protectors []*protector
}

func (a *Adapter) noteEffectTool(action string, t *mcp.Tool) {
	w := &a.workable
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.tools == nil {
		w.tools = map[string]*mcp.Tool{}
	}
	w.tools[action] = t
	a.offered.SetTool(action, t.Name)
	for _, p := range w.protectors {
		p.stopWorkers(action, t)
	}
}

func (a *Adapter) noteProtector(p *protector) {
	w := &a.workable
	w.mu.Lock()
	defer w.mu.Unlock()
	w.protectors = append(w.protectors, p)
	for action, t := range w.tools {
		p.stopWorkers(action, t)
	}
}

func (p *protector) stopWorkers(action string, t *mcp.Tool) {
	if p.broken || p.hides(t) {
		p.adapter.offered.Disable(action)
	}
}
