package store

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Collector reports the memory of each primary, asking at each scrape. holds, such as
// "logs", tells one Valkey from another. Managed servers often allow no exporter.
func (v *Valkey) Collector(holds string) prometheus.Collector {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("capline_valkey_"+name, help, labels, prometheus.Labels{"holds": holds})
	}
	return &collector{
		valkey: v,
		up:     describe("up", "1 if every primary answers, else 0."),
		used:   describe("memory_used_bytes", "A primary's used_memory.", "server"),
		limit:  describe("memory_limit_bytes", "A primary's maxmemory, or 0 if it has none.", "server"),
	}
}

type collector struct {
	valkey          *Valkey
	up, used, limit *prometheus.Desc
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	out <- c.up
	out <- c.used
	out <- c.limit
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	// A frozen server must not cost the scrape, whose other metrics tell of the outage.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	primaries, err := c.valkey.primaries(ctx, "memory", "replication")
	up := 1.0
	if err != nil {
		up = 0
	}
	out <- prometheus.MustNewConstMetric(c.up, prometheus.GaugeValue, up)
	for _, server := range primaries {
		out <- prometheus.MustNewConstMetric(c.used, prometheus.GaugeValue, server.Number("used_memory"), server.Address)
		out <- prometheus.MustNewConstMetric(c.limit, prometheus.GaugeValue, server.Number("maxmemory"), server.Address)
	}
}
