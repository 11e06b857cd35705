package counter

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/tally"
	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/seller"
)

// sellers shows by seller what became of live events, in metrics and in the tallies.
type sellers struct {
	tallies *tally.Recorder
	events  *prometheus.CounterVec
	// next is, for each partition, the offset after the last that was shown. A
	// consumer that goes back reads events again, and those are no seller's duplicates.
	next map[int32]int64
}

// outcomes names each logformat.Outcome, in the metric and as a figure.
var outcomes = [...]tally.Figure{
	logformat.Counted: "counted", logformat.Duplicate: tally.Duplicates, logformat.ReusedToken: tally.ReusedTokens,
	logformat.ContextOnly: tally.ContextOnly, logformat.Unreadable: tally.DeadLetters,
}

func newSellers(tallies *tally.Recorder, registerer prometheus.Registerer) *sellers {
	s := &sellers{tallies: tallies, next: map[int32]int64{}, events: promauto.With(registerer).NewCounterVec(prometheus.CounterOpts{
		Name: "capline_exposure_worker_seller_events_total",
		Help: "Events by seller and outcome: counted, duplicate, reused_token, context_only or dead_letter.",
	}, []string{"seller", "outcome"})}
	s.add(api.UnknownSeller, &[len(outcomes)]int64{})
	return s
}

// show takes a batch that is done, and the package of each of its unregistered events.
func (s *sellers) show(snapshot *catalog.Snapshot, batch *kafka.Batch, all []handled, unregistered []catalog.Ref) {
	bySeller := map[seller.URL]*[len(outcomes)]int64{}
	for _, h := range all {
		if h.record.Offset < s.next[h.record.Partition] {
			continue
		}
		counts := bySeller[h.seller]
		if counts == nil {
			counts = new([len(outcomes)]int64)
			bySeller[h.seller] = counts
		}
		counts[h.outcome]++
	}
	for partition, last := range kafka.LastOfEachPartition(batch.Records) {
		s.next[partition] = max(s.next[partition], last.Offset+1)
	}
	for url, counts := range bySeller {
		s.add(tally.SellerName(snapshot, url), counts)
	}
	byPackage := map[catalog.Ref]int64{}
	for _, pkg := range unregistered {
		if bySeller[pkg.Seller] != nil {
			byPackage[pkg]++
		}
	}
	for pkg, n := range byPackage {
		name := tally.SellerName(snapshot, pkg.Seller)
		s.tallies.Add(name, tally.Unregistered, n)
		s.tallies.NameUnregistered(name, pkg, n)
	}
}

func (s *sellers) add(name seller.URL, counts *[len(outcomes)]int64) {
	var events int64
	for outcome, n := range counts {
		// Also zero: a series that starts there shows its first increase.
		s.events.WithLabelValues(string(name), string(outcomes[outcome])).Add(float64(n))
		if events += n; n > 0 && logformat.Outcome(outcome) != logformat.Counted {
			s.tallies.Add(name, outcomes[outcome], n)
		}
	}
	if events > 0 {
		s.tallies.Add(name, tally.Events, events)
	}
}
