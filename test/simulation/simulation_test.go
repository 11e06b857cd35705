// Package simulation runs the real workers, writers and sweeper on one
// in-memory store, under a seeded scheduler that interleaves every single read
// and write, and that crashes them, moves their partitions and delays their
// writes. Some runs also reuse tokens, and some move the clock. Each must end at the rule.
package simulation

import (
	"flag"
	"os"
	"runtime"
	"testing"

	"example.com/capline/pkg/capstate"
)

var seeds = flag.Uint64("seeds", 800, "how many schedules to run of each scenario, in each layout of cap state")

// One goroutine runs at a time, and handing over is four times as fast on one thread.
func TestMain(m *testing.M) {
	runtime.GOMAXPROCS(1)
	os.Exit(m.Run())
}

func TestEveryScheduleEndsAtTheRule(t *testing.T) {
	for name, s := range map[string]scenario{
		"plain": {}, "nonces": {nonces: true}, "moving clock": {movingClock: true}, "nonces and a moving clock": {nonces: true, movingClock: true},
		"sealed logs": {sealing: true}, "sealed logs and nonces": {sealing: true, nonces: true},
	} {
		t.Run(name, func(t *testing.T) {
			reused, expired := false, false
			for seed := range 2 * *seeds {
				s.layout = []capstate.Layout{capstate.Packages, capstate.Labels}[seed%2]
				w, err := run(t.Context(), seed/2, s)
				if err != nil {
					t.Fatalf("seed %d, by %s: %v", seed/2, s.layout, err)
				}
				reused = reused || len(w.told.Impressions()) < len(w.told.Events)
				expired = expired || len(w.told.CapState(w.now)) < len(w.told.CapState(start))
			}
			if reused != s.nonces || expired != s.movingClock {
				t.Errorf("the schedules do not suit the scenario: a token was reused: %t; a cap expired: %t", reused, expired)
			}
		})
	}
}

// Each flaw undoes one of the design's ordering steps, from outside the code under test.
func TestTakingOutAnOrderingStepBreaksTheRule(t *testing.T) {
	// Some races take tens of thousands of schedules to find. The search starts
	// where it last found one, which only saves time.
	for f, first := range map[flaw]uint64{indexAfterLogs: 7094, readWithEachAppend: 18362, noSyncAfterAppend: 0, noSyncAfterWrite: 0, noFence: 73972} {
		t.Run(string(f), func(t *testing.T) {
			const patience = 300_000
			for seed := first; seed < first+patience; seed++ {
				if _, err := run(t.Context(), seed, scenario{flaw: f}); err != nil {
					t.Logf("seed %d: %v", seed, err)
					if _, err := run(t.Context(), seed, scenario{}); err != nil {
						t.Errorf("it fails without the flaw too: %v", err)
					}
					return
				}
			}
			t.Errorf("%d schedules all ended at the rule", patience)
		})
	}
}
