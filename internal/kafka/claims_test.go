package kafka

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestRewindGoesBackBetweenOneSpanAndTwo(t *testing.T) {
	span := int64(rewindSpan / time.Second)
	for failover := span; failover < 4*span; failover += 7 {
		o := ownership{claims: map[int32]*claim{}}
		o.assign([]int32{0}, 1)
		o.resume(kmsg.OffsetFetchResponseTopicPartition{})
		began := time.Now()
		// One record a second, so an offset is also a time.
		for second := range failover + 1 {
			o.claims[0].handled.Offset = second
			o.rewindForLineage("first", began.Add(time.Duration(second)*time.Second))
		}
		// However long the store is away, that does not count toward the span.
		rewound, ok := o.rewindForLineage("second", began.Add(time.Hour))[0]
		if back := failover - rewound.Offset; !ok || back < span || back > 2*span {
			t.Errorf("a failover after %d s goes back %d s; rewound: %t", failover, back, ok)
		}
	}
}
