package deadletter

import (
	"cmp"
	"slices"
	"time"

	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

type groupKey struct {
	reason event.Reason
	topic  stream.Topic
}

// Group counts the records of one topic whose last letter has one reason.
type Group struct {
	Reason      event.Reason `json:"reason"`
	Topic       stream.Topic `json:"topic"`
	Waiting     int          `json:"waiting"`
	FailedAgain int          `json:"failed_again"`
	Redriven    int          `json:"redriven"`
	// Oldest and Newest are when the records were first produced.
	Oldest time.Time `json:"oldest"`
	Newest time.Time `json:"newest"`
	// Example is the detail of one of them.
	Example string `json:"example"`
}

// Groups counts the records that a filter picks. The group with the most that are not redriven comes first.
func (x *Index) Groups(f Filter) ([]Group, error) {
	records, err := x.pick(f)
	if err != nil {
		return nil, err
	}
	groups, places := []Group{}, map[groupKey]int{}
	for _, p := range records {
		key, at := groupKey{p.reason.Value(), x.topic(p.topic.Value())}, time.UnixMilli(p.unixMilli).UTC()
		if _, known := places[key]; !known {
			places[key] = len(groups)
			groups = append(groups, Group{Reason: key.reason, Topic: key.topic, Oldest: at, Newest: at, Example: x.details[key]})
		}
		groups[places[key]].add(p.state(), at)
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(b.Waiting+b.FailedAgain, a.Waiting+a.FailedAgain) })
	return groups, nil
}

func (g *Group) add(state State, produced time.Time) {
	switch state {
	case Waiting:
		g.Waiting++
	case FailedAgain:
		g.FailedAgain++
	case Redriven:
		g.Redriven++
	}
	if produced.Before(g.Oldest) {
		g.Oldest = produced
	}
	if produced.After(g.Newest) {
		g.Newest = produced
	}
}
