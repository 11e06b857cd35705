package kafka

import (
	"context"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// claim is a member's hold on a partition, from its assignment until it is revoked or lost.
type claim struct {
	// handled is the next offset to handle, or -1 while that is unknown.
	handled kgo.EpochOffset
	// at is the timestamp of the record before it, in Unix milliseconds, or zero.
	at int64
	// dirty says that handled has changed since the last commit.
	dirty bool
	// unread says that the group had no offset for the partition.
	unread bool
}

// ownership tracks which partitions a group member owns and how far it has handled them.
type ownership struct {
	mu     sync.Mutex
	claims map[int32]*claim
	epoch  Epoch
	// working is the batch in progress, or nil.
	working *work
}

// work is one batch on its way through a handler.
type work struct {
	records []*kgo.Record
	// claims are those under which the records were fetched.
	claims map[int32]*claim
	// firsts has the first offset of each of those partitions.
	firsts map[int32]int64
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

// begin notes a batch. The caller blocks rebalances from its poll until this returns.
func (o *ownership) begin(fetches kgo.Fetches) *work {
	o.mu.Lock()
	defer o.mu.Unlock()
	w := &work{records: fetches.Records(), claims: map[int32]*claim{}, firsts: map[int32]int64{}, abort: func() {}, done: make(chan struct{})}
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		c := o.claims[p.Partition]
		if c == nil || len(p.Records) == 0 {
			return
		}
		w.claims[p.Partition] = c
		if _, seen := w.firsts[p.Partition]; !seen {
			w.firsts[p.Partition] = p.Records[0].Offset
		}
		if c.handled.Offset < 0 {
			c.handled.Offset = p.Records[0].Offset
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
	for partition, r := range LastOfEachPartition(w.records) {
		if c := w.claims[partition]; handled && c != nil {
			c.handled, c.dirty = kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset + 1}, true
			c.at = r.Timestamp.UnixMilli()
		}
	}
	o.working = nil
	close(w.done)
}

// using returns the batch in progress if it has records of any of the partitions. The caller holds mu.
func (o *ownership) using(partitions []int32) *work {
	for _, p := range partitions {
		if o.working != nil && o.working.claims[p] != nil {
			return o.working
		}
	}
	return nil
}

// awaitIdle waits, up to a limit, until no batch in progress has records of the partitions.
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
