package ingest

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/seller"
)

const (
	// With some twenty reasons, this many sellers make at most 4,000 series for each source.
	maxSellerLabels = 200
	otherSeller     = "other"
)

// books are ingest's metrics. Every pixel that is received is entered under
// exactly one result, and every refusal under one reason and seller.
type books struct {
	received, results, refusals *prometheus.CounterVec

	mu      sync.RWMutex
	sellers map[seller.URL]bool
}

func newBooks(metrics prometheus.Registerer) *books {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &books{
		received: counter("capline_ingest_received_total", "Pixels received, over http or from the topic.", "source"),
		results:  counter("capline_ingest_pixels_total", "Pixels by result: accepted, context_only, ignored or refused.", "source", "result"),
		refusals: counter("capline_ingest_refusals_total", "Refused pixels by reason, and by seller once it has sent a valid signature.", "source", "reason", "seller"),
		sellers:  map[seller.URL]bool{},
	}
}

// sellerLabel names a seller only once a signature has held for it, so that
// strangers cannot use up the labels.
func (b *books) sellerLabel(ref catalog.Ref) string {
	b.mu.RLock()
	known, full := b.sellers[ref.Seller], len(b.sellers) >= maxSellerLabels
	b.mu.RUnlock()
	if signed := ref.ID != ""; !known && !full && signed {
		b.mu.Lock()
		if known = len(b.sellers) < maxSellerLabels; known {
			b.sellers[ref.Seller] = true
		}
		b.mu.Unlock()
	}
	if !known {
		return otherSeller
	}
	return string(ref.Seller)
}

// ledger is the books of one source of pixels.
type ledger struct {
	books                                             *books
	source                                            string
	received, accepted, contextOnly, ignored, refused prometheus.Counter
}

func (b *books) ledger(source string) *ledger {
	result := func(r Result) prometheus.Counter { return b.results.WithLabelValues(source, string(r)) }
	return &ledger{b, source, b.received.WithLabelValues(source), result(Accepted), result(ContextOnly), result(Ignored), result(Refused)}
}

// enter records that an exposure was published or, with an error, why it was not.
func (l *ledger) enter(e *event.Exposure, err error) {
	seller := l.books.sellerLabel(e.Package)
	switch {
	case err != nil:
		l.refused.Inc()
		l.books.refusals.WithLabelValues(l.source, string(rejectionOf(err).Reason), seller).Inc()
	case ResultOf(e) == ContextOnly:
		l.contextOnly.Inc()
	default:
		l.accepted.Inc()
	}
}
