package logformat

import (
	"slices"

	"github.com/zeebo/xxh3"

	"example.com/capline/pkg/catalog"
)

// Summarized reports whether the log's older impressions are known only from a summary. Only Recall gives those.
func (l *Log) Summarized() bool { return l.summary != nil }

// Picker chooses among summarized impressions, which it is shown newest first.
type Picker interface {
	// Wants reports whether any impression of a package may be picked.
	Wants(pkg catalog.Fingerprint) bool
	// Pick says whether to take an impression, and whether to go on to older ones.
	Pick(pkg catalog.Fingerprint, at int64) (take, more bool)
}

// Recalled is a Log for a Walk in which some logs are summarized. It is scratch space, and its zero value is ready.
//
// A summary has no ids, so all logs of such a walk are recalled, and do without. Their
// records are the same impression when they agree in time, package and identities, and several such in one log are several.
type Recalled struct {
	Log
	wanted []bool
	ids    []ImpressionID
}

// Recall sets r to the impressions of a log that count and are no later than a time,
// leaving out the summarized ones that a picker does not take.
func (r *Recalled) Recall(log *Log, upTo int64, picker Picker) {
	r.sets, r.records, r.ids = append(r.sets[:0], log.sets...), r.records[:0], r.ids[:0]
	if log.summary != nil {
		r.sets = append(r.sets, log.summary.sets...)
	}
	for _, set := range r.sets {
		r.ids = append(r.ids, ImpressionID(xxh3.HashString(string(set))))
	}
	if log.summary != nil {
		r.pick(log.summary, len(log.sets), upTo, picker)
	}
	for i := range log.records {
		if from := &log.records[i]; !from.shadow() && from.At() <= upTo && from.set() < len(log.sets) {
			r.add(from.At(), from.Package(), from.set())
		}
	}
	// Only records with the same time can be out of order, and they are few.
	for i := 1; i < len(r.records); i++ {
		if r.records[i-1].At() == r.records[i].At() {
			slices.SortFunc(r.records, func(a, b Record) int { return a.compare(&b) })
			return
		}
	}
}

func (r *Recalled) pick(s *Summary, firstSet int, upTo int64, picker Picker) {
	r.wanted = r.wanted[:0]
	for _, pkg := range s.packages {
		r.wanted = append(r.wanted, picker.Wants(pkg))
	}
	for i, more := s.count-1, slices.Contains(r.wanted, true); i >= 0 && more; i-- {
		number := s.packageNumbers.at(i)
		if number >= len(r.wanted) || !r.wanted[number] || s.at(i) > upTo || s.setNumbers.at(i) >= len(s.sets) {
			continue
		}
		var take bool
		if take, more = picker.Pick(s.packages[number], s.at(i)); take {
			r.add(s.at(i), s.packages[number], firstSet+s.setNumbers.at(i))
		}
	}
	slices.Reverse(r.records)
}

func (r *Recalled) add(at int64, pkg catalog.Fingerprint, set int) {
	r.records = append(r.records, Record{})
	r.records[len(r.records)-1].fill(&row{at: at, id: r.ids[set], pkg: pkg}, int32(set))
}
