package stream

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"
)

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
	offsets := c.owned.observe(lineage, time.Now())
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
func (c *Cluster) CheckRestored(ctx context.Context, topic Topic, program string, lineage func(context.Context) (string, error)) error {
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
