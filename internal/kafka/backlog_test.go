package kafka

import (
	"testing"
	"time"
)

func TestBacklogIsAsOldAsItsOldestUncommittedRecord(t *testing.T) {
	var b groupBacklog
	for i, look := range []struct{ committed, end, records, since int64 }{
		{0, 10, 10, 0},
		{10, 20, 10, 0}, // It keeps up.
		{10, 30, 20, 2}, // It is stuck.
		{19, 40, 21, 2},
		{30, 40, 10, 4},
		{40, 40, 0, 0},
		{40, 5, 5, 0}, // The topic was made again.
		{40, 5, 5, 7},
	} {
		b.update(map[int32]int64{0: look.committed}, Ranges{0: {0, look.end}, 1: {7, 7}}, time.UnixMilli(int64(i+1)))
		if records, since := b.records.Load(), b.since.Load(); records != look.records || since != look.since {
			t.Errorf("look %d finds %d records since look %d, and should find %+v", i+1, records, since, look)
		}
	}
}
