// Package simulation runs the real workers, writers and sweeper on one
// in-memory store, under a seeded scheduler that interleaves every single read
// and write, and that crashes them, moves their partitions and delays their
// writes. Each run must end at the rule.
package simulation

import (
	"flag"
	"os"
	"runtime"
	"testing"
)

var seeds = flag.Uint64("seeds", 5000, "how many schedules to run")

// One goroutine runs at a time, and handing over is four times as fast on one thread.
func TestMain(m *testing.M) {
	runtime.GOMAXPROCS(1)
	os.Exit(m.Run())
}

func TestEveryScheduleEndsAtTheRule(t *testing.T) {
	for seed := range *seeds {
		if err := run(t.Context(), seed, none); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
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
				if err := run(t.Context(), seed, f); err != nil {
					t.Logf("seed %d: %v", seed, err)
					if err := run(t.Context(), seed, none); err != nil {
						t.Errorf("it fails without the flaw too: %v", err)
					}
					return
				}
			}
			t.Errorf("%d schedules all ended at the rule", patience)
		})
	}
}
