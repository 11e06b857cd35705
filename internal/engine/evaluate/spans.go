package evaluate

import (
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/identity"
)

// span is the unit of evaluation. Later impressions of a set of identities count all
// that earlier ones do, so on each label only the span's newest can decide a cap.
type span struct {
	logformat.Span
	// firedBefore is the time before which impressions have had their caps fired by whoever added them.
	firedBefore int64
}

// spans holds one span for each set of identities, however many logs have the set.
type spans struct {
	all   []span
	bySet map[identity.Set]int
}

func newSpans(logs int) spans { return spans{bySet: make(map[identity.Set]int, logs/2)} }

// add takes in a log's impressions at or after a time.
func (s *spans) add(log *logformat.Log, since, firedBefore int64) {
	for found := range log.Spans(since) {
		n, known := s.bySet[found.Identities]
		if !known {
			s.bySet[found.Identities], s.all = len(s.all), append(s.all, span{found, firedBefore})
			continue
		}
		old := &s.all[n]
		old.Oldest, old.Newest, old.firedBefore = min(old.Oldest, found.Oldest), max(old.Newest, found.Newest), min(old.firedBefore, firedBefore)
	}
}
