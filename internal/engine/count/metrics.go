package count

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/capline/internal/engine/tally"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/seller"
)

type metrics struct {
	unregistered     *prometheus.CounterVec
	fires            prometheus.Counter
	lastUnregistered []catalog.Ref
}

func newMetrics(registerer prometheus.Registerer) metrics {
	factory := promauto.With(registerer)
	m := metrics{
		unregistered: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "capline_exposure_worker_unregistered_total",
			Help: "Events of packages that were never registered. They are kept, and count once the package is.",
		}, []string{"seller"}),
		fires: factory.NewCounter(prometheus.CounterOpts{Name: "capline_exposure_worker_fires_total", Help: "Cap fires published."}),
	}
	m.unregistered.WithLabelValues(api.UnknownSeller)
	return m
}

func (m *metrics) countUnregistered(snapshot *catalog.Snapshot, packages []catalog.Ref) {
	m.lastUnregistered = packages
	bySeller := map[seller.URL]float64{}
	for _, p := range packages {
		bySeller[p.Seller]++
	}
	for url, n := range bySeller {
		m.unregistered.WithLabelValues(string(tally.SellerName(snapshot, url))).Add(n)
	}
}

// Unregistered returns the package of each exposure of the last Count that the catalog never had.
func (w *Worker) Unregistered() []catalog.Ref { return w.metrics.lastUnregistered }

// Snapshot returns the newest catalog that the worker has.
func (w *Worker) Snapshot() *catalog.Snapshot { return w.catalog.Snapshot() }
