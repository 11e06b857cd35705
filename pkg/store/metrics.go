package store

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Collector reports the memory of each primary, or for Kvrocks its disk, asking at each scrape. holds, such as
// "logs", tells one Valkey from another. Managed servers often allow no exporter.
func (v *Valkey) Collector(holds string) prometheus.Collector {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("capline_valkey_"+name, help, labels, prometheus.Labels{"holds": holds})
	}
	c := &collector{
		valkey: v,
		up:     describe("up", "1 if every primary answers, else 0."),
		used:   describe("memory_used_bytes", "A primary's used_memory.", "server"),
		limit:  describe("memory_limit_bytes", "A primary's maxmemory, or 0 if it has none.", "server"),
	}
	if v.kvrocks {
		c.used = describe("disk_used_bytes", "What a Kvrocks primary has used of its volume, or of its max-db-size if that is nearer.", "server")
		c.limit = describe("disk_limit_bytes", "The size of that volume, or that max-db-size.", "server")
	}
	return c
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
	primaries, err := c.valkey.primaries(ctx, "memory", "replication", "keyspace")
	up := 1.0
	if err != nil {
		up = 0
	}
	out <- prometheus.MustNewConstMetric(c.up, prometheus.GaugeValue, up)
	for _, server := range primaries {
		used, limit := server.Number("used_memory"), server.Number("maxmemory")
		if c.valkey.kvrocks {
			used, limit = server.Disk()
		}
		out <- prometheus.MustNewConstMetric(c.used, prometheus.GaugeValue, used, server.Address)
		out <- prometheus.MustNewConstMetric(c.limit, prometheus.GaugeValue, limit, server.Address)
	}
}
