// Package traffic watches the pipeline from outside, for the console's
// overview: rate and lag from Kafka's offsets, and refusals from ingest's metrics.
package traffic

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/stream"
)

const (
	// Interval is the time between two samples.
	Interval = 3 * time.Second
	// kept samples make five minutes.
	kept = 100
)

// workers are the stages between a pixel and its cap. The first one's topic gives the rate.
var workers = []struct {
	topic   stream.Topic
	program string
}{{stream.Exposures, kafka.ExposureWorker}, {stream.CapFires, kafka.CapfireWorker}}

type sample struct {
	at time.Time
	// topics holds each worker's.
	topics []kafka.Ranges
	// refused are those since the sample before.
	refused Counts
}

// Monitor keeps the latest samples. Each instance of policy-reeval takes its own.
type Monitor struct {
	kafka  *kafka.Cluster
	ingest Source

	mu      sync.Mutex
	samples []sample
	// committed holds each worker's offsets at the last sample.
	committed []map[int32]int64
	// counters holds the last reading of each instance of ingest.
	counters map[string]reading
	// answered is how many of them answered last time.
	answered            int
	kafkaErr, ingestErr error
}

type reading struct {
	at     time.Time
	counts Counts
}

// New returns a monitor of a cluster and its instances of ingest.
func New(cluster *kafka.Cluster, ingest Source) *Monitor {
	return &Monitor{kafka: cluster, ingest: ingest, counters: map[string]reading{}}
}

// Ready implements app.Service. Nothing depends on the monitor.
func (m *Monitor) Ready() error { return nil }

// Run samples until ctx ends.
func (m *Monitor) Run(ctx context.Context) error {
	ticker := time.NewTicker(Interval)
	defer ticker.Stop()
	for {
		m.Sample(ctx, time.Now())
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
	}
}

// Sample takes one sample. What goes wrong shows in the Overview.
func (m *Monitor) Sample(ctx context.Context, now time.Time) {
	ctx, cancel := context.WithTimeout(ctx, Interval)
	defer cancel()
	var scraped sync.WaitGroup
	var instances map[string]Counts
	var ingestErr error
	scraped.Go(func() { instances, ingestErr = m.ingest(ctx) })
	topics, committed, kafkaErr := m.offsets(ctx)
	scraped.Wait()

	m.mu.Lock()
	defer m.mu.Unlock()
	m.kafkaErr, m.ingestErr, m.answered = kafkaErr, ingestErr, len(instances)
	switch {
	case kafkaErr == nil:
		m.committed = committed
	case len(m.samples) > 0:
		// Refusals matter most while Kafka is away.
		topics = m.samples[len(m.samples)-1].topics
	default:
		return
	}
	m.samples = append(m.samples[max(0, len(m.samples)-kept):], sample{now, topics, m.increase(instances, now)})
}

func (m *Monitor) offsets(ctx context.Context) (topics []kafka.Ranges, committed []map[int32]int64, err error) {
	for _, w := range workers {
		// Commits are read first, so that none is beyond its partition's end.
		offsets, err := m.kafka.Committed(ctx, w.topic, w.program)
		if err != nil {
			return nil, nil, err
		}
		ranges, err := m.kafka.Ranges(ctx, w.topic)
		if err != nil {
			return nil, nil, err
		}
		topics, committed = append(topics, ranges), append(committed, offsets)
	}
	return topics, committed, nil
}

// increase returns how much the counters have grown. An instance's first
// reading is only a baseline: the time in which it counted that is unknown.
func (m *Monitor) increase(instances map[string]Counts, now time.Time) Counts {
	grown := Counts{}
	for instance, counts := range instances {
		if before, known := m.counters[instance]; known {
			for cause, n := range counts {
				// A counter that has fallen was restarted from zero.
				if n >= before.counts[cause] {
					n -= before.counts[cause]
				}
				if n > 0 {
					grown[cause] += n
				}
			}
		}
		m.counters[instance] = reading{now, counts}
	}
	// One missed scrape loses nothing, and a pod that is gone is forgotten.
	maps.DeleteFunc(m.counters, func(_ string, r reading) bool { return now.Sub(r.at) > 10*Interval })
	return grown
}

// Overview returns what the samples say.
func (m *Monitor) Overview() api.Overview {
	m.mu.Lock()
	defer m.mu.Unlock()
	o := api.Overview{Rates: []api.Rate{}, Lags: []api.Lag{}, Refusals: []api.Refusal{}, Instances: m.answered, IngestProblem: text(m.ingestErr)}
	if m.kafkaErr != nil {
		o.KafkaProblem = "the topics' offsets cannot be read from Kafka: if this lasts, run `capline doctor`"
	}
	recent, total := Counts{}, Counts{}
	for i := 1; i < len(m.samples); i++ {
		before, now := m.samples[i-1], m.samples[i]
		var accepted, refused int64
		for partition, r := range now.topics[0] {
			accepted += max(0, r.End-before.topics[0][partition].End)
		}
		for cause, n := range now.refused {
			recent[cause], refused, total[cause] = recent[cause]+n, refused+n, 0
		}
		seconds := now.at.Sub(before.at).Seconds()
		o.Rates = append(o.Rates, api.Rate{At: now.at, Accepted: float64(accepted) / seconds, Refused: float64(refused) / seconds})
	}
	for i := range m.committed {
		o.Lags = append(o.Lags, m.lag(i))
	}
	for _, r := range m.counters {
		for cause, n := range r.counts {
			total[cause] += n
		}
	}
	for cause, n := range total {
		o.Refusals = append(o.Refusals, api.Refusal{Cause: cause, Recent: recent[cause], Total: max(n, recent[cause])})
	}
	slices.SortFunc(o.Refusals, func(a, b api.Refusal) int {
		return cmp.Or(cmp.Compare(b.Recent, a.Recent), cmp.Compare(b.Total, a.Total), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Seller, b.Seller))
	})
	return o
}

func (m *Monitor) lag(worker int) api.Lag {
	last := m.samples[len(m.samples)-1]
	// waiting counts the records that were there at a sample, and are still not handled.
	waiting := func(s sample) (n int64) {
		for partition, r := range s.topics[worker] {
			n += max(0, r.End-max(m.committed[worker][partition], last.topics[worker][partition].Start))
		}
		return n
	}
	lag := api.Lag{Program: workers[worker].program, Records: waiting(last)}
	if oldest := slices.IndexFunc(m.samples, func(s sample) bool { return waiting(s) > 0 }); oldest >= 0 {
		lag.Seconds = last.at.Sub(m.samples[oldest].at).Seconds()
	}
	return lag
}

func text(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
