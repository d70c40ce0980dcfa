package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The parts must keep working; how fast they are is no test's business.
func TestEveryPartRuns(t *testing.T) {
	for name, part := range parts {
		t.Run(name, func(t *testing.T) {
			rows := 0
			require.NoError(t, part(t.Context(), config{turns: 1, turn: time.Millisecond, stored: 1000, calls: 50, result: 10_000, print: func(r row) {
				rows++
				assert.Positive(t, r.ratio, r.work)
			}}))
			assert.Equal(t, name != "soak", rows > 0)
		})
	}
}
