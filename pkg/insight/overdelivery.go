package insight

import (
	"math"
	"slices"
	"sort"
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// lateAfter is the longest serve window that the protocol allows, in milliseconds.
var lateAfter = exposure.DefaultReplayWindow.Milliseconds()

const (
	longLog = 1000
	// 64 full logs' raises are at most 20 MB.
	maxShared = 64
)

// overDelivery finds the impressions that came while their user was capped on
// one label. It is not safe for concurrent use.
type overDelivery struct {
	label     policy.Label
	inForce   bool
	labels    labeller
	evaluator exposure.Evaluator

	history *exposure.History
	// raises holds, oldest first, the impressions that lengthened an identity's cap.
	raises map[identity.Key][]raise
	// shared keeps the raises of long logs from batch to batch: an identity that
	// many users share is in every batch, and costs more than all the rest of it.
	shared map[identity.Key][]raise
	// untils spares evaluating an impression once for each of its identities.
	untils  map[moment]int64
	scratch []exposure.Impression
}

// raise says that from the Unix millisecond at, a cap lasted to the Unix second until.
type raise struct{ at, until int64 }

func newOverDelivery(snapshot *catalog.Snapshot, label policy.Label, labels labeller) *overDelivery {
	o := &overDelivery{
		label: label, inForce: snapshot.Rule(label) != nil, labels: labels,
		raises: map[identity.Key][]raise{}, shared: map[identity.Key][]raise{}, untils: map[moment]int64{},
	}
	o.evaluator.Use(snapshot)
	return o
}

// use starts on a history, which must decide the caps of every identity of the impressions that are judged.
func (o *overDelivery) use(history *exposure.History) {
	o.history = history
	clear(o.raises)
	clear(o.untils)
}

// judge counts one impression.
func (o *overDelivery) judge(i exposure.Impression) Delivery {
	d := Delivery{Impressions: 1}
	if !o.inForce {
		return d
	}
	for key := range i.Identities.All() {
		raises := o.raisesOf(key)
		if untilBefore(raises, i.At) > i.At/1000 {
			d.Over = 1
		}
		if untilBefore(raises, i.At-lateAfter) > i.At/1000 {
			d.Late = 1
		}
	}
	return d
}

// capped reports whether an identity's cap lasts beyond a time.
func (o *overDelivery) capped(key identity.Key, now time.Time) bool {
	return o.inForce && untilBefore(o.raisesOf(key), math.MaxInt64) > now.Unix()
}

// untilBefore returns how long the impressions before a Unix millisecond made a cap last.
func untilBefore(raises []raise, at int64) int64 {
	n := sort.Search(len(raises), func(i int) bool { return raises[i].at >= at })
	if n == 0 {
		return 0
	}
	return raises[n-1].until
}

func (o *overDelivery) raisesOf(key identity.Key) []raise {
	raises, known := o.raises[key]
	if !known {
		raises, known = o.shared[key]
	}
	if known {
		return raises
	}
	o.scratch = slices.AppendSeq(o.scratch[:0], o.history.Impressions(key))
	var longest int64
	for _, i := range slices.Backward(o.scratch) {
		if !o.labels.has(i, o.label) {
			continue
		}
		until, known := o.untils[moment{i.At, i.ID}]
		if !known {
			until = o.evaluator.CappedUntil(o.history, i, o.label)
			o.untils[moment{i.At, i.ID}] = until
		}
		if until > longest {
			longest, raises = until, append(raises, raise{i.At, until})
		}
	}
	if o.raises[key] = raises; len(o.scratch) >= longLog {
		if len(o.shared) >= maxShared {
			clear(o.shared)
		}
		o.shared[key] = raises
	}
	return raises
}
