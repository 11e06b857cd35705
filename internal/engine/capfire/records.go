package capfire

import (
	"context"
	"strconv"

	"example.com/capline/pkg/stream"
)

// Program names the writers' consumer group.
const Program = "capfire-worker"

// Handle is the stream.Handler of the cap-fires topic. Events are keyed by
// identity, so whoever owns a partition owns its identities.
func (w *Writer) Handle(ctx context.Context, batch *stream.Batch) error {
	var shares []Share
	places := map[int32]int{}
	for _, r := range batch.Records {
		e, err := w.decoder.Cap(r.Value, stream.FormatOf(r))
		if err != nil {
			batch.Reject(r, err)
			continue
		}
		place, known := places[r.Partition]
		if !known {
			place = len(shares)
			places[r.Partition] = place
			shares = append(shares, Share{Owner: Owner{r.Topic + ":" + strconv.Itoa(int(r.Partition)), int32(batch.Epochs[r.Partition])}})
		}
		shares[place].Events = append(shares[place].Events, e)
	}
	return w.Apply(ctx, shares)
}
