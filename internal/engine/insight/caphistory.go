package insight

import (
	"slices"
	"sort"

	"example.com/capline/internal/engine/evaluate"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

const (
	longLog = 1000
	// 64 full logs' raises are at most 20 MB.
	maxShared = 64
)

// capHistory follows identities' caps on one label through time, under one
// policy. It is not safe for concurrent use.
type capHistory struct {
	label     policy.Label
	inForce   bool
	labels    labeller
	evaluator evaluate.Evaluator

	history *logformat.History
	// raises holds, oldest first, the impressions that lengthened an identity's cap.
	raises map[identity.Key][]raise
	// shared keeps the raises of long logs from batch to batch: an identity that
	// many users share is in every batch, and costs more than all the rest of it.
	shared map[identity.Key][]raise
	room   int
	// untils spares evaluating an impression once for each of its identities.
	untils  map[logformat.Fact]int64
	scratch []logformat.Impression
}

// raise says that from the Unix millisecond at, a cap lasted to the Unix second until.
type raise struct{ at, until int64 }

func newCapHistory(snapshot *catalog.Snapshot, label policy.Label, labels labeller, room int) *capHistory {
	c := &capHistory{
		label: label, inForce: snapshot.Rule(label) != nil, labels: labels, room: room,
		raises: map[identity.Key][]raise{}, shared: map[identity.Key][]raise{}, untils: map[logformat.Fact]int64{},
	}
	c.evaluator.Use(snapshot)
	return c
}

func (c *capHistory) use(history *logformat.History) {
	c.history = history
	clear(c.raises)
	clear(c.untils)
}

// until returns the Unix second to which the impressions before a Unix millisecond capped an identity, or zero.
func (c *capHistory) until(key identity.Key, before int64) int64 {
	if !c.inForce {
		return 0
	}
	raises := c.raisesOf(key)
	n := sort.Search(len(raises), func(i int) bool { return raises[i].at >= before })
	if n == 0 {
		return 0
	}
	return raises[n-1].until
}

func (c *capHistory) raisesOf(key identity.Key) []raise {
	raises, known := c.raises[key]
	if !known {
		raises, known = c.shared[key]
	}
	if known {
		return raises
	}
	c.scratch = slices.AppendSeq(c.scratch[:0], c.history.Impressions(key))
	var longest int64
	for _, i := range slices.Backward(c.scratch) {
		if !c.labels.has(i, c.label) {
			continue
		}
		until, known := c.untils[i.Fact()]
		if !known {
			until = c.evaluator.CappedUntil(c.history, i, c.label)
			c.untils[i.Fact()] = until
		}
		if until > longest {
			longest, raises = until, append(raises, raise{i.At, until})
		}
	}
	if c.raises[key] = raises; len(c.scratch) >= longLog {
		if len(c.shared) > c.room {
			clear(c.shared)
		}
		c.shared[key] = raises
	}
	return raises
}
