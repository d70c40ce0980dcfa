package slack

import (
	"testing"
	"time"
)

// SetCallInterval replaces the pause between calls of Slack for one test.
func SetCallInterval(t *testing.T, interval time.Duration) {
	before := callInterval
	callInterval = interval
	t.Cleanup(func() { callInterval = before })
}

// AwaitClicks returns once the clicks that were answered have been handled too.
func (a *App) AwaitClicks() { a.clicks.Wait() }
