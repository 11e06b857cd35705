package kafka

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/pkg/event"
)

// Header returns the value of a record's last header with that name, in any letter case.
func Header(r *kgo.Record, name string) (string, bool) {
	for _, h := range slices.Backward(r.Headers) {
		if strings.EqualFold(h.Key, name) {
			return string(h.Value), true
		}
	}
	return "", false
}

// FormatOf says how a record's value is encoded.
func FormatOf(r *kgo.Record) event.Format {
	value, _ := Header(r, "content-type")
	if mediaType, _, _ := strings.Cut(value, ";"); strings.EqualFold(strings.TrimSpace(mediaType), "application/json") {
		return event.JSON
	}
	return event.MessagePack
}

// LastOfEachPartition returns the last of each partition's records, which must be in order within it.
func LastOfEachPartition(records []*kgo.Record) map[int32]*kgo.Record {
	last := map[int32]*kgo.Record{}
	for i, r := range records {
		// Records come in long runs of one partition, so few of them touch the map.
		if i+1 == len(records) || records[i+1].Partition != r.Partition {
			last[r.Partition] = r
		}
	}
	return last
}
