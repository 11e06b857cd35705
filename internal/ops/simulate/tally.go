package simulate

import (
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// Latency sums up how long some requests took, in milliseconds.
type Latency struct {
	Count int64   `json:"count"`
	P50   float64 `json:"p50_ms"`
	P90   float64 `json:"p90_ms"`
	P99   float64 `json:"p99_ms"`
	Max   float64 `json:"max_ms"`
}

// timings holds microseconds to three digits, in the same memory however long a run lasts.
type timings struct{ *hdrhistogram.Histogram }

func newTimings() timings { return timings{hdrhistogram.New(1, time.Hour.Microseconds(), 3)} }

func (t timings) add(took time.Duration) {
	if took > 0 {
		_ = t.RecordValue(min(took, time.Hour).Microseconds()) // It fails only out of range.
	}
}

func (t timings) latency() Latency {
	at := func(percentile float64) float64 { return float64(t.ValueAtPercentile(percentile)) / 1000 }
	return Latency{t.TotalCount(), at(50), at(90), at(99), at(100)}
}

// tally gathers a run's outcomes. It is safe for concurrent use.
type tally struct {
	mu                   sync.Mutex
	counts               Result
	match, pixel, capped timings
}

func newTally() *tally { return &tally{match: newTimings(), pixel: newTimings(), capped: newTimings()} }

func (t *tally) addVisit(o outcome) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.match.add(o.match)
	for _, took := range o.pixels {
		t.pixel.add(took)
	}
	t.counts.Impressions += int64(len(o.pixels))
	t.note(o.err)
	switch t.counts.Visits++; {
	case len(o.pixels) > 0:
		t.counts.Served++
	case o.err != nil:
		t.counts.Failed++
	default:
		t.counts.Refused++
	}
}

func (t *tally) addProbe(took time.Duration, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.capped.add(took)
	t.note(err)
}

func (t *tally) note(err error) {
	if err != nil && t.counts.FirstFailure == "" {
		t.counts.FirstFailure = err.Error()
	}
}

func (t *tally) result(took time.Duration) Result {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.counts
	r.Seconds, r.Match, r.Pixel, r.Cap = took.Seconds(), t.match.latency(), t.pixel.latency(), t.capped.latency()
	r.VisitRate, r.PixelRate = float64(r.Visits)/r.Seconds, float64(r.Impressions)/r.Seconds
	return r
}
