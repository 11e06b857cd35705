package app

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestALargeHeapIsCollectedAsOftenAsByDefault(t *testing.T) {
	t.Setenv("GOGC", "")
	TuneGC()
	awaitPercent := func(want uint64) {
		t.Helper()
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for deadline := time.Now().Add(time.Minute); ; runtime.GC() {
			if metrics.Read(percent); percent[0].Value.Uint64() == want {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("GOGC is %d, want %d", percent[0].Value.Uint64(), want)
			}
		}
	}
	awaitPercent(400)
	large := make([]byte, 2*gcHeadroom)
	awaitPercent(100)
	runtime.KeepAlive(large)
	awaitPercent(400)
}
