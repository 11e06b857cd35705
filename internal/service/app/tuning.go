package app

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// gcHeadroom is how much garbage may build up between collections of a small heap.
const gcHeadroom = 96 << 20

// TuneGC trades some memory for CPU, unless GOGC is set. The live heap is
// usually small beside what passes through it, so Go's default would collect
// many times a second. A large heap keeps that default, under which it doubles.
func TuneGC() {
	if os.Getenv("GOGC") == "" {
		retuneGC(struct{}{})
	}
}

func retuneGC(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(400, max(100, 100*gcHeadroom/(live[0].Value.Uint64()+1)))))
	// The next collection frees this, and so calls again.
	runtime.AddCleanup(new([32]byte), retuneGC, struct{}{})
}

// UseOneThread runs Go code on one thread, unless GOMAXPROCS says otherwise.
// It is for a program that does one step after another: handing each to
// another thread costs a tenth of its CPU, and it scales by instances.
func UseOneThread() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
}
