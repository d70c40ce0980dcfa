package proxy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/planapply/planapply/approval"
)

func TestACallerCanWithdrawItsRequest(t *testing.T) {
	r := newRig(t, inMemory)
	r.add(toolNamed("send_mail", nil), nil)
	id := r.connect().call("send_mail", nil).refused(approval.ErrPending)
	r.approve(id)
	assert.False(t, r.call("withdraw_request", object{"request_id": id}).IsError)
	assert.Equal(t, approval.StateRejected, r.request(id).State)
	assert.True(t, r.call("send_mail", nil).IsError)
	assert.Empty(t, r.sent())
}

func TestOnlyAPersonWhoIsToldRunsAnUnknownCallAgain(t *testing.T) {
	for _, client := range []string{legacy, modern} {
		r := newRig(t, route{client: client, upstream: legacy}).scripted(map[string]string{"tools/call": "exit"}).answers(approves).connect()
		r.call("put_odd", nil).refused(approval.ErrUnknown)
		assert.Error(t, await(t, r.returned))

		r.scripted(map[string]string{"tools/call": `"result":{"content":[{"type":"text","text":"ok"}]}`}).connect()
		assert.Equal(t, "ok", r.call("put_odd", nil).text())
		assert.Contains(t, r.shown()[1], "may already have run")
		assert.Len(t, r.sent(), 2)
	}
}
