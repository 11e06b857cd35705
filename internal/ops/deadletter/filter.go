package deadletter

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

// Filter picks records. The zero Filter picks all.
type Filter struct {
	IDs     []string       `arg:"" optional:"" name:"id" help:"Only these records, as show names them: exposures/3/1207."`
	Reasons []event.Reason `name:"reason" env:"-" placeholder:"REASON" help:"Only records with these reasons."`
	Topics  []stream.Topic `name:"topic" env:"-" placeholder:"TOPIC" help:"Only records from these topics: exposures, pixels, cap-fires."`
}

type picked struct {
	origin
	summary
}

// pick returns the records that a filter picks, in the order of their last letters.
func (x *Index) pick(f Filter) (all []picked, err error) {
	topics := make([]stream.Topic, len(f.Topics))
	for i, name := range f.Topics {
		if topics[i] = x.topic(string(name)); !slices.Contains(stream.Topics(), topics[i]) {
			return nil, fmt.Errorf("--topic: %q is not one of exposures, pixels and cap-fires", name)
		}
	}
	found := map[string]bool{}
	for o, e := range x.summaries {
		if !e.hasLetter || len(f.IDs) > 0 && !slices.Contains(f.IDs, x.id(o)) {
			continue
		}
		if len(f.IDs) > 0 {
			found[x.id(o)] = true
		}
		if allows(f.Reasons, e.reason.Value()) && allows(topics, x.topic(o.topic.Value())) {
			all = append(all, picked{o, e})
		}
	}
	for _, id := range f.IDs {
		if !found[id] {
			return nil, fmt.Errorf("no dead letter has the id %q: `capline dead-letters show` gives ids, such as exposures/3/1207", id)
		}
	}
	slices.SortFunc(all, func(a, b picked) int {
		return cmp.Or(cmp.Compare(a.summary.offset, b.summary.offset), cmp.Compare(a.summary.partition, b.summary.partition))
	})
	return all, nil
}

func allows[T comparable](only []T, value T) bool {
	return len(only) == 0 || slices.Contains(only, value)
}
