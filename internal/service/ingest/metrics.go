package ingest

import (
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/seller"
)

const (
	// With some twenty reasons, this many sellers make at most 4,000 series for each source.
	maxUnregisteredSellers = 200
	otherSeller            = "other"
)

// metrics count every pixel that is received under
// exactly one result, and every refusal under one reason and seller.
type metrics struct {
	received, results, bySeller, refusals *prometheus.CounterVec
	outline                               *kafka.Outline
	other                                 *sellerMetrics

	mu           sync.RWMutex
	sellers      map[seller.URL]*sellerMetrics
	unregistered int
}

type sellerMetrics struct {
	name                           string
	accepted, contextOnly, refused prometheus.Counter
}

func newMetrics(registerer prometheus.Registerer, outline *kafka.Outline) *metrics {
	factory := promauto.With(registerer)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "capline_ingest_catalog_refused", Help: "1 while Kafka does not let ingest read the catalog, so that it knows no play windows.",
	}, func() float64 {
		if outline.Refused() {
			return 1
		}
		return 0
	})
	m := &metrics{
		received: counter("capline_ingest_received_total", "Pixels received, over http or from the topic.", "source"),
		results:  counter("capline_ingest_pixels_total", "Pixels by result: accepted, context_only, ignored or refused.", "source", "result"),
		bySeller: counter("capline_ingest_seller_pixels_total", "Pixels by seller and result: accepted, context_only or refused.", "seller", "result"),
		refusals: counter("capline_ingest_refusals_total", "Refused pixels by reason, and by seller if it is registered or has sent a valid signature.", "source", "reason", "seller"),
		outline:  outline, sellers: map[seller.URL]*sellerMetrics{},
	}
	m.other = m.newSeller(otherSeller)
	return m
}

func (m *metrics) newSeller(name string) *sellerMetrics {
	result := func(r Result) prometheus.Counter { return m.bySeller.WithLabelValues(name, string(r)) }
	return &sellerMetrics{name, result(Accepted), result(ContextOnly), result(Refused)}
}

// sellerOf names a seller only if it is registered or has sent a valid
// signature, so that made-up sellers cannot use up the labels.
func (m *metrics) sellerOf(ref catalog.Ref) *sellerMetrics {
	m.mu.RLock()
	known, full := m.sellers[ref.Seller], m.unregistered >= maxUnregisteredSellers
	m.mu.RUnlock()
	if known != nil {
		return known
	}
	registered, signed := m.outline.HasSeller(ref.Seller), ref.ID != ""
	if !registered && (full || !signed) {
		return m.other
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if known := m.sellers[ref.Seller]; known != nil {
		return known
	}
	if !registered {
		m.unregistered++
	}
	added := m.newSeller(strings.Clone(string(ref.Seller)))
	m.sellers[seller.URL(added.name)] = added
	return added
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
	seller := s.all.sellerOf(e.Package)
	switch {
	case err != nil:
		s.refused.Inc()
		seller.refused.Inc()
		s.all.refusals.WithLabelValues(s.source, string(rejectionOf(err).Reason), seller.name).Inc()
	case ResultOf(e) == ContextOnly:
		s.contextOnly.Inc()
		seller.contextOnly.Inc()
	default:
		s.accepted.Inc()
		seller.accepted.Inc()
	}
}
