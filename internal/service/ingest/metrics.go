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

// metrics count every pixel that is received under
// exactly one result, and every refusal under one reason and seller.
type metrics struct {
	received, results, refusals *prometheus.CounterVec

	mu      sync.RWMutex
	sellers map[seller.URL]bool
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registerer).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &metrics{
		received: counter("capline_ingest_received_total", "Pixels received, over http or from the topic.", "source"),
		results:  counter("capline_ingest_pixels_total", "Pixels by result: accepted, context_only, ignored or refused.", "source", "result"),
		refusals: counter("capline_ingest_refusals_total", "Refused pixels by reason, and by seller once it has sent a valid signature.", "source", "reason", "seller"),
		sellers:  map[seller.URL]bool{},
	}
}

// sellerLabel names a seller only after a valid signature for it, so that
// made-up sellers cannot use up the labels.
func (m *metrics) sellerLabel(ref catalog.Ref) string {
	m.mu.RLock()
	known, full := m.sellers[ref.Seller], len(m.sellers) >= maxSellerLabels
	m.mu.RUnlock()
	if signed := ref.ID != ""; !known && !full && signed {
		m.mu.Lock()
		if known = len(m.sellers) < maxSellerLabels; known {
			m.sellers[ref.Seller] = true
		}
		m.mu.Unlock()
	}
	if !known {
		return otherSeller
	}
	return string(ref.Seller)
}

// sourceMetrics is the metrics of one source of pixels.
type sourceMetrics struct {
	all                                               *metrics
	source                                            string
	received, accepted, contextOnly, ignored, refused prometheus.Counter
}

func (m *metrics) forSource(source string) *sourceMetrics {
	result := func(r Result) prometheus.Counter { return m.results.WithLabelValues(source, string(r)) }
	return &sourceMetrics{m, source, m.received.WithLabelValues(source), result(Accepted), result(ContextOnly), result(Ignored), result(Refused)}
}

// count records that an exposure was published or, with an error, why it was not.
func (s *sourceMetrics) count(e *event.Exposure, err error) {
	seller := s.all.sellerLabel(e.Package)
	switch {
	case err != nil:
		s.refused.Inc()
		s.all.refusals.WithLabelValues(s.source, string(rejectionOf(err).Reason), seller).Inc()
	case ResultOf(e) == ContextOnly:
		s.contextOnly.Inc()
	default:
		s.accepted.Inc()
	}
}
