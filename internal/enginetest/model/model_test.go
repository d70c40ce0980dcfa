package model

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/planapply/planapply/approval"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line overrides.
	for name, value := range map[string]string{"seed": "1", "checks": "150", "steps": "50", "nofailfile": "true"} {
		if err := flag.Set("rapid."+name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// outcomes are those that a run must reach, as it must each of the situations.
var outcomes = []approval.Code{
	done, replayed, approval.ErrPlanFailed, approval.ErrInvalidTicket, approval.ErrExpired, approval.ErrAlreadyApplied,
	approval.ErrPending, approval.ErrRejected, approval.ErrDenied, approval.ErrOverBudget, approval.ErrStale,
	approval.ErrBusy, approval.ErrRunning, approval.ErrFailed, approval.ErrUnknown, approval.ErrUnavailable,
	approval.ErrForbidden, approval.ErrNotFound, approval.ErrDecided,
}

// TestEngineFollowsTheModel goes on with other seeds if one leaves something
// unreached, since any change to the engine's writes changes what a seed draws.
func TestEngineFollowsTheModel(t *testing.T) {
	const maxSeeds = 5
	heard := map[approval.Code]int{}
	met := map[situation]int{}
	for seeds := 1; ; seeds++ {
		rapid.Check(t, func(t *rapid.T) {
			rapid.SyncTest(t, func(t *rapid.T) {
				m := &machine{rig: newRig(t), possible: []reference{{}}, heard: heard, met: met}
				defer m.close()
				m.play(t)
			})
		})
		t.Log(heard, met)
		unheard := slices.DeleteFunc(slices.Clone(outcomes), func(code approval.Code) bool { return heard[code] > 0 })
		unmet := slices.DeleteFunc(slices.Clone(situations), func(what situation) bool { return met[what] > 0 })
		if len(unheard)+len(unmet) == 0 || testing.Short() {
			return
		}
		require.Less(t, seeds, maxSeeds, "the run never reached %q or %q", unheard, unmet)
		moveSeed(t)
	}
}

func moveSeed(t *testing.T) {
	seed := flag.Lookup("rapid.seed").Value
	old, err := strconv.ParseUint(seed.String(), 10, 64)
	require.NoError(t, err)
	require.NoError(t, seed.Set(fmt.Sprint(old+1<<32))) // Past the seeds that rapid derives from the old one.
}

// play draws one sequence.
func (m *machine) play(t *rapid.T) {
	m.drawSetup(t)
	t.Repeat(map[string]func(*rapid.T){
		"plan": m.plan, "apply": m.present, "run": m.run, "come back": m.comeBack, "come back again": m.comeBack,
		"intrude": m.intrude, "withdraw": m.withdraw, "resume": m.resume, "work": m.work,
		"vote": m.vote, "resolve": m.resolve, "browse": m.browse, "administer": m.administer,
		"change": m.change, "lose authority": m.loseAuthority, "wait": m.wait,
	})
	m.requireEveryRequestEnds(t)
	m.requireNoLeak(callers[:]...)
	m.requireIntactTrail()
}
