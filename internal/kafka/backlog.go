package kafka

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"
)

// backlogInterval is how often a consumer holds its group's commits against the topic's end.
const backlogInterval = 5 * time.Second

// groupBacklog is what a group has yet to commit, as the broker sees it. So it
// also shows a consumer that fetches nothing, and a partition that nobody owns.
type groupBacklog struct {
	records atomic.Int64
	// since is when the oldest of them was first seen, in Unix milliseconds. It
	// is zero unless that record has waited from one look to the next.
	since atomic.Int64
	// sightings holds, oldest first, the ends of each partition that the group has not reached.
	sightings map[int32][]sighting
}

type sighting struct {
	end int64
	at  time.Time
}

// maxSightings are an hour's. Beyond that the age is overstated, once the group has worked through that hour.
const maxSightings = int(time.Hour / backlogInterval)

func (b *groupBacklog) update(committed map[int32]int64, ranges Ranges, now time.Time) {
	var records, since int64
	sightings := map[int32][]sighting{}
	for partition, r := range ranges {
		if offset := committed[partition]; offset <= r.End { // One beyond the end is of an earlier topic.
			r.Start = max(r.Start, offset)
		}
		if r.Start >= r.End {
			continue
		}
		records += r.End - r.Start
		waiting := b.sightings[partition]
		for len(waiting) > 0 && waiting[0].end <= r.Start {
			waiting = waiting[1:]
		}
		if len(waiting) > 0 {
			since = earliest(since, waiting[0].at.UnixMilli())
		}
		if len(waiting) < maxSightings {
			waiting = append(waiting, sighting{at: now})
		}
		waiting[len(waiting)-1].end = r.End
		sightings[partition] = waiting
	}
	b.sightings = sightings
	b.records.Store(records)
	b.since.Store(since)
}

// earliest takes zero for no time.
func earliest(a, b int64) int64 { return min(cmp.Or(a, b), cmp.Or(b, a)) }

func (c *Consumer) watchBacklog(ctx context.Context) {
	for ticks := time.Tick(backlogInterval); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		// The commits come first, so that none is beyond the end. In an outage the last figures stand.
		committed, commitsErr := c.cluster.Committed(ctx, c.config.Topic, c.config.Program)
		ranges, rangesErr := c.cluster.Ranges(ctx, c.config.Topic)
		if commitsErr == nil && rangesErr == nil {
			c.backlog.update(committed, ranges, time.Now())
		}
	}
}
