package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"

	"example.com/capline/pkg/event"
)

// MaxBatch is the most records in one batch. Records of one user share their
// reads and writes within a batch, so a backlog drains fastest in large ones;
// this many take under a second and about 100 MB.
const MaxBatch = 1 << 16

// Epoch orders the owners of one partition: a later owner has a higher one.
type Epoch int32

// Batch is records that are handled together, in order within each partition.
// Those of aborted transactions are left out.
type Batch struct {
	Records []*kgo.Record
	// Epochs gives the epoch in which a Consumer owns each of the batch's partitions.
	Epochs map[int32]Epoch
	// Rejected is what the handler has passed to Reject.
	Rejected []Rejected
}

// Reject notes that a record can never succeed. A Consumer publishes it as a
// dead letter. err is an *event.Rejection, or else the record counts as malformed.
func (b *Batch) Reject(r *kgo.Record, err error) {
	rejection, ok := errors.AsType[*event.Rejection](err)
	if !ok {
		rejection = &event.Rejection{Reason: event.Malformed, Detail: err.Error()}
	}
	b.Rejected = append(b.Rejected, Rejected{r, rejection})
}

// Handler does all that follows from a batch. After an error it is called
// again with the same records, so everything it does must be safe to repeat.
type Handler func(ctx context.Context, batch *Batch) error

// fetchOptions are those of every reader.
func fetchOptions() []kgo.Opt {
	return []kgo.Opt{
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		// A transaction's marker takes an offset. Without it, a reader could not tell that it is at the end.
		kgo.KeepControlRecords(),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		// This is per broker, and compressed. Unpacked it takes 6 times as much, and 80 times
		// for one user's records in zstd.
		// Letting one partition fill it keeps a user's records together.
		kgo.FetchMaxBytes(2 << 20),
		kgo.FetchMaxPartitionBytes(2 << 20),
	}
}

// Retry calls attempt until it succeeds or ctx ends. It is how an outage stalls work instead of losing it.
func Retry(ctx context.Context, log *zap.Logger, attempt func() error) error {
	// The longest wait is short, because work resumes only that soon after the outage.
	waits := &backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: 2 * time.Second}
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, attempt() },
		backoff.WithBackOff(waits), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, wait time.Duration) {
			log.Warn("retrying", zap.Error(err), zap.Duration("after", wait))
		}))
	return err
}

// logFetchErrors reports what the client could not mend by itself. It goes on fetching.
func logFetchErrors(log *zap.Logger, fetches kgo.Fetches) {
	fetches.EachError(func(_ string, partition int32, err error) {
		if !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, kgo.ErrClientClosed) {
			log.Error("fetching", zap.Int32("partition", partition), zap.Error(err))
		}
	})
}
