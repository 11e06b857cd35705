package stream

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// idleWait is how long a quiet consumer sleeps between looks at its store's lineage.
	idleWait = time.Second
	// A batch costs several round trips whatever its size. So while at least
	// busyBatch records arrive in each, batches start no closer than busyPeriod.
	busyBatch  = 8
	busyPeriod = 15 * time.Millisecond
	// fetchWait is enough for a fetch that finds records waiting.
	fetchWait = 2 * time.Millisecond
)

// pacer decides when a batch is complete: at once when traffic is light, and
// after a short wait for more when it is not.
type pacer struct {
	began time.Time
	size  int
}

func (p *pacer) gather(ctx context.Context, client *kgo.Client, limit int) kgo.Fetches {
	busy := p.size >= busyBatch
	if busy {
		time.Sleep(busyPeriod - time.Since(p.began))
	}
	fetches := poll(ctx, client, idleWait, limit)
	p.size = fetches.NumRecords()
	// What the client holds was fetched as the last batch began. One more fetch brings what has come since.
	if busy && p.size > 0 && p.size < limit {
		fetches = append(fetches, poll(ctx, client, fetchWait, limit-p.size)...)
		p.size = fetches.NumRecords()
	}
	p.began = time.Now()
	return fetches
}
