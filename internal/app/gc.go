package app

import (
	"os"
	"runtime/debug"
)

// TuneGC trades memory for CPU, unless GOGC says otherwise. The live heap is
// small beside what passes through it, so Go's default collects many times a
// second. GOMEMLIMIT still bounds the heap.
func TuneGC() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}
