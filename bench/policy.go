package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/mcpadapter"
)

// policyText has 100 entries, a tenth of them globs. The last is the policy of
// refundAction's hook.
func policyText() string {
	const rules = "rules: [{name: small, when: plan.cents <= 10000, then: allow}, {then: ask, reason: above the automatic limit}]"
	var text strings.Builder
	text.WriteString("version: 1\ntools:\n")
	for i := range 99 {
		pattern := fmt.Sprintf("tool_%d", i)
		if i%10 == 0 {
			pattern += "_*"
		}
		fmt.Fprintf(&text, "  - {match: [%s], %s}\n", pattern, rules)
	}
	fmt.Fprintf(&text, "  - {match: [refund], %s}\n", rules)
	return text.String()
}

func openPolicy() (*policy.File, error) {
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "policy.yaml")
	if err := os.WriteFile(path, []byte(policyText()), 0o600); err != nil {
		return nil, err
	}
	return policy.Open(path, &policy.Options{ManualReload: true})
}

func policyFile(ctx context.Context, c config) error {
	file, err := openPolicy()
	if err != nil {
		return err
	}
	hookless := refundAction
	hookless.RequiresApproval = nil

	var direct, served []side
	for _, with := range []struct {
		policy approval.Policy
		action approval.Action[refundArgs, refund, receipt]
	}{{file, hookless}, {nil, refundAction}} {
		gate, err := approval.New(ctx, &approval.Options{Policy: with.policy})
		if err != nil {
			return err
		}
		defer gate.Close()
		server := newServer()
		mcpadapter.AddPair(mcpadapter.New(server, gate, nil), with.action, nil)
		client, err := connect(ctx, server)
		if err != nil {
			return err
		}
		defer client.Close()
		op := approval.Bind(gate, with.action)
		direct = append(direct, func(int) error {
			who := approval.Principal{ID: "user"}
			p, err := op.Plan(ctx, who, refundArgs{"A1", 25_00}, nil)
			if err == nil {
				_, err = op.Apply(ctx, who, p.Ticket, nil)
			}
			return err
		})
		served = append(served, func(int) error {
			_, _, err := pairOver(ctx, client)
			return err
		})
	}
	const work = "a plan and apply that a file of 100 entries allows, "
	const beside = "the same policy as a Go hook"
	return errors.Join(
		c.compare(row{work: work + "through go-sdk", beside: beside, target: 1.05}, 1, served[0], served[1]),
		c.compare(row{work: work + "without MCP", beside: beside, target: 1.05}, 1, direct[0], direct[1]))
}
