package count

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/seller"
)

type metrics struct {
	unregistered *prometheus.CounterVec
	fires        prometheus.Counter
}

// unknownSeller stands for every seller without a package, so that events cannot make new label values.
const unknownSeller = "unknown"

func newMetrics(registerer prometheus.Registerer) metrics {
	factory := promauto.With(registerer)
	m := metrics{
		unregistered: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "capline_exposure_worker_unregistered_total",
			Help: "Events of packages that were never registered. They are kept, and count once the package is.",
		}, []string{"seller"}),
		fires: factory.NewCounter(prometheus.CounterOpts{Name: "capline_exposure_worker_fires_total", Help: "Cap fires published."}),
	}
	m.unregistered.WithLabelValues(unknownSeller)
	return m
}

func (m metrics) countUnregistered(snapshot *catalog.Snapshot, packages []catalog.Ref) {
	bySeller := map[seller.URL]float64{}
	for _, p := range packages {
		bySeller[p.Seller]++
	}
	for url, n := range bySeller {
		name := unknownSeller
		for range snapshot.SellerPackages(url) {
			name = string(url)
			break
		}
		m.unregistered.WithLabelValues(name).Add(n)
	}
}
