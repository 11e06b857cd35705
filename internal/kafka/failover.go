package kafka

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"

	"example.com/capline/pkg/stream"
)

// rewindSpan is how far back a consumer goes after its store fails over: at
// least this long, and at most twice it. Replicas usually lag by milliseconds,
// and a primary that is cut off is replaced within a minute.
const rewindSpan = 2 * time.Minute

// checkpoint travels in a committed offset's metadata, so that a partition's
// next owner notices a failover that happened while the partition had no owner.
type checkpoint struct {
	V int `json:"v"`
	// Lineage is the store's when the offset was reached, or empty if it did not say.
	Lineage string `json:"lineage"`
	// Safe is an offset that was reached at least rewindSpan before.
	Safe int64 `json:"safe"`
	// Redo is the offset that had been reached when the consumer last went back.
	Redo int64 `json:"redo,omitempty"`
	// Topic is the one in which the offset was reached.
	Topic TopicID `json:"topic,omitempty"`
}

const checkpointVersion = 1

// parseCheckpoint reports false for an offset that another tool has set.
func parseCheckpoint(metadata string) (point checkpoint, ok bool) {
	err := json.Unmarshal([]byte(metadata), &point)
	return point, err == nil && point.V == checkpointVersion
}

// rewindForLineage takes the store's present lineage, and returns where each partition
// that was handled under another one, or under an unknown one, must start again.
func (o *ownership) rewindForLineage(lineage string, now time.Time) map[int32]kgo.EpochOffset {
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

// lineageWatch asks for a store's lineage about once a second.
type lineageWatch struct {
	lineage string
	asked   time.Time
}

// current returns the lineage, or nothing when there is no store or it does not answer.
func (l *lineageWatch) current(ctx context.Context, ask func(context.Context) (string, error)) string {
	if ask != nil && time.Since(l.asked) >= time.Second {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		var err error
		if l.lineage, err = ask(ctx); err != nil {
			l.lineage = "" // The handler meets the same outage, and reports it.
		}
		l.asked = time.Now()
	}
	return l.lineage
}

// rewind sends partitions that were handled under another lineage back to
// their safe offsets. Their records leave the batch: they will come again.
// The caller blocks rebalances.
func (c *Consumer) rewind(client *kgo.Client, lineage string, w *work) {
	if lineage == "" {
		return
	}
	offsets := c.owned.rewindForLineage(lineage, time.Now())
	if len(offsets) == 0 {
		return
	}
	client.SetOffsets(map[string]map[int32]kgo.EpochOffset{c.topic: offsets})
	w.records = slices.DeleteFunc(w.records, func(r *kgo.Record) bool {
		_, rewound := offsets[r.Partition]
		return rewound
	})
	c.rewinds.Inc()
	c.log.Warn("Valkey has failed over or restarted, so the last minutes of records are handled again; if it lost more, run `capline replay`",
		zap.Int("partitions", len(offsets)))
}

// CheckRestored returns an error until a program has made again the writes that
// its store may have lost. lineage must be the one that its consumer has.
func (c *Cluster) CheckRestored(ctx context.Context, topic stream.Topic, program string, lineage func(context.Context) (string, error)) error {
	present, err := lineage(ctx)
	if err != nil || present == "" {
		return err
	}
	offsets, err := c.groupOffsets(ctx, topic, program)
	for _, committed := range offsets {
		point, ok := parseCheckpoint(committed.Metadata)
		if ok && (committed.At < point.Redo || point.Lineage != present && committed.At > point.Safe) {
			return fmt.Errorf("waiting for %s to go over its last minutes again, after Valkey failed over or restarted", program)
		}
	}
	return err
}
