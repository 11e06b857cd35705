package stream

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// rewindSpan is how far back a consumer goes after its store fails over: at
// least this long, and at most twice it. Replicas usually lag by milliseconds,
// and a primary that is cut off is replaced within a minute.
const rewindSpan = 2 * time.Minute

// checkpoint travels in a committed offset's metadata, so that a partition's
// next owner notices a failover that happened while nobody watched.
type checkpoint struct {
	V int `json:"v"`
	// Lineage is the store's when the offset was reached, or empty if it did not say.
	Lineage string `json:"lineage"`
	// Safe is an offset that was reached at least rewindSpan before.
	Safe int64 `json:"safe"`
	// Redo is the offset that had been reached when the consumer last went back.
	Redo int64 `json:"redo,omitempty"`
}

const checkpointVersion = 1

// parseCheckpoint reports false for an offset that another tool has set.
func parseCheckpoint(metadata string) (point checkpoint, ok bool) {
	err := json.Unmarshal([]byte(metadata), &point)
	return point, err == nil && point.V == checkpointVersion
}

// claim is one spell of owning a partition.
type claim struct {
	// handled is the next offset to handle, or -1 while that is unknown.
	handled kgo.EpochOffset
	// dirty says that handled or the checkpoint has changed since the last commit.
	dirty bool
	checkpoint
	// nextSafe was reached at nextSafeAt, and becomes Safe one rewindSpan later.
	nextSafe   int64
	nextSafeAt time.Time
}

// ownership tracks which partitions a group member owns and how far it has handled them.
type ownership struct {
	mu     sync.Mutex
	claims map[int32]*claim
	epoch  Epoch
	// working is the batch in hand, or nil.
	working *work
}

// work is one batch on its way through a handler.
type work struct {
	records []*kgo.Record
	// claims are those under which the records were fetched.
	claims map[int32]*claim
	// abort ends the present attempt.
	abort context.CancelFunc
	done  chan struct{}
}

// assign adds partitions, and moves those that are kept to the new epoch too.
// A member that was paused can rejoin and keep a partition without hearing that
// another owned it meanwhile, and its old epoch would then be fenced off.
func (o *ownership) assign(partitions []int32, epoch Epoch) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, p := range partitions {
		o.claims[p] = &claim{handled: kgo.EpochOffset{Epoch: -1, Offset: -1}}
	}
	o.epoch = epoch
}

// resume takes up a partition where the group's last commit left it.
func (o *ownership) resume(committed kmsg.OffsetFetchResponseTopicPartition) {
	o.mu.Lock()
	defer o.mu.Unlock()
	c := o.claims[committed.Partition]
	if c == nil || c.handled.Offset >= 0 || committed.Offset < 0 {
		return
	}
	c.handled.Offset = committed.Offset
	c.checkpoint = checkpoint{Safe: committed.Offset}
	if committed.Metadata != nil {
		if point, ok := parseCheckpoint(*committed.Metadata); ok {
			c.checkpoint = point
		}
	}
	c.nextSafe, c.nextSafeAt = committed.Offset, time.Now()
}

// begin notes a batch. The caller blocks rebalances from its poll until this returns.
func (o *ownership) begin(fetches kgo.Fetches) *work {
	o.mu.Lock()
	defer o.mu.Unlock()
	w := &work{records: fetches.Records(), claims: map[int32]*claim{}, abort: func() {}, done: make(chan struct{})}
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		c := o.claims[p.Partition]
		if c == nil || len(p.Records) == 0 {
			return
		}
		w.claims[p.Partition] = c
		if c.handled.Offset < 0 {
			first := p.Records[0].Offset
			c.handled.Offset, c.Safe, c.nextSafe, c.nextSafeAt = first, first, first, time.Now()
		}
	})
	o.working = w
	return w
}

// attempt returns the part of a batch that is still this member's to handle.
func (o *ownership) attempt(w *work, abort context.CancelFunc) *Batch {
	o.mu.Lock()
	defer o.mu.Unlock()
	w.abort = abort
	batch := &Batch{Records: make([]*kgo.Record, 0, len(w.records)), Epochs: map[int32]Epoch{}}
	for p, c := range w.claims {
		if o.claims[p] == c {
			batch.Epochs[p] = o.epoch
		}
	}
	for _, r := range w.records {
		if _, owned := batch.Epochs[r.Partition]; owned && !r.Attrs.IsControl() {
			batch.Records = append(batch.Records, r)
		}
	}
	return batch
}

// finish ends a batch. A claim that was given up meanwhile is never committed,
// so moving it on does no harm.
func (o *ownership) finish(w *work, handled bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i, r := range w.records {
		if last := i+1 == len(w.records) || w.records[i+1].Partition != r.Partition; handled && last {
			if c := w.claims[r.Partition]; c != nil {
				c.handled, c.dirty = kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset + 1}, true
			}
		}
	}
	o.working = nil
	close(w.done)
}

// using returns the batch in hand if it has records of any of the partitions. The caller holds mu.
func (o *ownership) using(partitions []int32) *work {
	for _, p := range partitions {
		if o.working != nil && o.working.claims[p] != nil {
			return o.working
		}
	}
	return nil
}

// awaitIdle waits, up to a limit, until no batch in hand has records of the partitions.
func (o *ownership) awaitIdle(partitions []int32, limit time.Duration) {
	o.mu.Lock()
	w := o.using(partitions)
	o.mu.Unlock()
	if w != nil {
		select {
		case <-w.done:
		case <-time.After(limit):
		}
	}
}

// release gives partitions up, and stops any work on them.
func (o *ownership) release(partitions []int32) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, p := range partitions {
		delete(o.claims, p)
	}
	if w := o.using(partitions); w != nil {
		w.abort()
	}
}

// uncommitted returns a copy of each claim that has something to commit.
func (o *ownership) uncommitted() map[int32]claim {
	o.mu.Lock()
	defer o.mu.Unlock()
	dirty := map[int32]claim{}
	for p, c := range o.claims {
		if c.dirty {
			dirty[p] = *c
		}
	}
	return dirty
}

// recommit has the next commit store every offset that is known.
func (o *ownership) recommit() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, c := range o.claims {
		c.dirty = c.handled.Offset >= 0
	}
}

// committed notes that Kafka has stored a claim as uncommitted returned it.
func (o *ownership) committed(partition int32, stored claim) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if c := o.claims[partition]; c != nil && c.handled == stored.handled && c.checkpoint == stored.checkpoint {
		c.dirty = false
	}
}

// observe takes the store's present lineage, and returns where each partition
// that was handled under another one, or under an unknown one, must start again.
func (o *ownership) observe(lineage string, now time.Time) map[int32]kgo.EpochOffset {
	o.mu.Lock()
	defer o.mu.Unlock()
	rewound := map[int32]kgo.EpochOffset{}
	for p, c := range o.claims {
		switch {
		case c.handled.Offset < 0:
		case c.Lineage != lineage && c.handled.Offset > c.Safe:
			c.Redo = max(c.Redo, c.handled.Offset)
			c.handled, c.dirty = kgo.EpochOffset{Epoch: -1, Offset: c.Safe}, true
			c.nextSafe, c.nextSafeAt = c.Safe, now
			rewound[p] = c.handled
		case now.Sub(c.nextSafeAt) >= rewindSpan:
			c.dirty = c.dirty || c.Safe != c.nextSafe
			c.Safe, c.nextSafe, c.nextSafeAt = c.nextSafe, c.handled.Offset, now
		}
		c.dirty = c.dirty || c.handled.Offset >= 0 && c.Lineage != lineage
		c.Lineage = lineage
	}
	return rewound
}
