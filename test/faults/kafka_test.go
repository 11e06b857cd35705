//go:build integration

package faults

import (
	"slices"
	"testing"
	"time"

	"example.com/capline/internal/testing/servers"
)

func (r *rig) awaitRefusals(n float64) {
	r.t.Helper()
	r.awaitMore("refusals", n, func() float64 { return float64(len(r.load.tally().refusals)) })
}

// checkRefusalsWerePrompt holds the median to ingest's deadline, and the slowest
// to twice it: a busy machine delays some answers, whatever ingest does.
func (r *rig) checkRefusalsWerePrompt() {
	r.t.Helper()
	const deadline = 2 * time.Second
	answers := r.load.tally()
	took := slices.Sorted(slices.Values(answers.refusals))
	median, slowest := took[len(took)/2].Round(time.Millisecond), took[len(took)-1].Round(time.Millisecond)
	r.measured("a 503 took %s at the median, and %s at most", median, slowest)
	if median > deadline || slowest > 2*deadline || answers.unanswered > 0 {
		r.t.Errorf("ingest missed its deadline of %s, or left requests unanswered: %d", deadline, answers.unanswered)
	}
}

func TestKafkaRestartLosesNothing(t *testing.T) {
	t.Parallel()
	kafka := servers.StartKafka(t, servers.KafkaOptions{})
	r := startOn(t, kafka.Settings(t), ownLogs(t).Settings())
	// These are told to stop while Kafka is away.
	spares := []*servers.Program{r.another("ingest"), r.another(worker.program), r.another(writer.program), r.another(sweeper.program)}
	r.change()
	kafka.Kill()

	r.awaitRefusals(2 * maxWaiting)
	before := r.megabytes(r.Ingest)
	began := time.Now()
	r.stop(spares...)
	r.measured("four programs stopped in %s without Kafka", since(began))
	r.awaitRefusals(4 * maxWaiting)
	// A few refused pixels weigh too little to show in memory, so they are also counted.
	after, held := r.megabytes(r.Ingest), r.metric(r.Ingest, "capline_kafka_buffered_produce_records_total")
	r.measured("ingest had %d MB, and %d MB after %d refusals, holding %v records", before, after, len(r.load.tally().refusals), held)
	if after > before+32 || held > 4*maxWaiting {
		t.Error("ingest piles up what it refuses")
	}
	r.checkRefusalsWerePrompt()

	kafka.Start()
	began = time.Now()
	r.awaitMore("acknowledged pixels", 1, func() float64 { return float64(r.load.tally().acknowledged) })
	r.measured("pixels were acknowledged %s after Kafka was back", since(began))
	r.recovers("that", r.change)
	r.verify()
}
