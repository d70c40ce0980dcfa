package mcpadapter_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/mcpadapter"
)

func TestTrackOriginsWarnsOfAnUnmatchedName(t *testing.T) {
	r := newRig(t, nil)
	require.NoError(t, r.TrackOrigins(&mcpadapter.OriginOptions{From: []string{"list_nots", "send_*", "mail://*"}}))
	r.addExisting()
	for range 2 {
		(&client{version: modern}).connect(t, r.server).tools()
	}
	assert.Equal(t, 1, strings.Count(r.logged(), "matches no tool"))
	assert.Contains(t, r.logged(), `did you mean \"list_notes\"`)
}
