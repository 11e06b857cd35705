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
	for _, f := range []flaw{indexAfterLogs, readWithEachAppend, noSyncAfterAppend, noSyncAfterWrite, noFence} {
		t.Run(string(f), func(t *testing.T) {
			const patience = 300_000
			for seed := range uint64(patience) {
				if err := run(t.Context(), seed, f); err != nil {
					t.Logf("seed %d: %v", seed, err)
					return
				}
			}
			t.Errorf("%d schedules all ended at the rule", patience)
		})
	}
}
