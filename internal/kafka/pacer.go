package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// idleWait is the longest that one poll of a quiet topic lasts.
	idleWait = time.Second
	// busyBatch records in one batch are load, under which ConsumerConfig.Pace holds.
	busyBatch = 8
	// fetchWait is enough for a fetch that finds records waiting, also on a busy machine.
	fetchWait = 5 * time.Millisecond
	// A fetch of backlog records shows that more are waiting. Another such fetch arrives
	// within backlogWait, which is less than a worker needs to handle one.
	backlog     = 8000
	backlogWait = 30 * time.Millisecond
)

// pacer decides when a batch is complete: at once when traffic is light, and
// after a short wait for more when it is not.
type pacer struct {
	period time.Duration
	began  time.Time
	size   int
}

func (p *pacer) gather(ctx context.Context, client *kgo.Client, limit int) kgo.Fetches {
	busy := p.size >= busyBatch
	if busy {
		time.Sleep(p.period - time.Since(p.began))
	}
	stale := busy && client.BufferedFetchRecords() > 0
	fetches := poll(ctx, client, idleWait, limit)
	// What the client holds was fetched as the last batch began. One more fetch brings what has come since.
	if n := fetches.NumRecords(); stale && n < min(backlog, limit) {
		fetches = append(fetches, poll(ctx, client, fetchWait, limit-n)...)
	}
	fetches = fill(ctx, client, fetches, limit)
	p.size, p.began = fetches.NumRecords(), time.Now()
	return fetches
}

// fill adds to a batch for as long as fetches come back as large as only a backlog makes them.
func fill(ctx context.Context, client *kgo.Client, fetches kgo.Fetches, limit int) kgo.Fetches {
	for last := fetches; last.NumRecords() >= backlog && fetches.NumRecords() < limit; {
		last = poll(ctx, client, backlogWait, limit-fetches.NumRecords())
		fetches = append(fetches, last...)
	}
	return fetches
}

func poll(ctx context.Context, client *kgo.Client, wait time.Duration, limit int) kgo.Fetches {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return client.PollRecords(ctx, limit)
}
