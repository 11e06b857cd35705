package app

import (
	"os"
	"runtime"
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

// UseOneThread runs Go code on one thread, unless GOMAXPROCS says otherwise.
// It is for a program that does one step after another: handing each to
// another thread costs a tenth of its CPU, and it scales by instances.
func UseOneThread() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
}
