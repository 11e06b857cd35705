package traffic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"example.com/capline/pkg/api"
)

// The metrics of ingest that are read. The first is there before any pixel is.
const (
	receivedMetric = "capline_ingest_received_total"
	refusalsMetric = "capline_ingest_refusals_total"
)

// Counts are numbers of refused pixels.
type Counts map[api.Cause]int64

// Source reads the counters of each instance of ingest. With an error it still returns those that it could read.
type Source func(context.Context) (map[string]Counts, error)

// Config says where ingest's metrics are.
type Config struct {
	Ingest []string `name:"ingest-metrics" placeholder:"HOST:PORT" help:"Ops addresses of ingest, comma-separated, for the console's refusals. Every address that a name resolves to is read."`
	// Local has the metrics of an ingest that runs in this process. It may be nil.
	Local prometheus.Gatherer `kong:"-"`
}

// Validate names a setting that is wrong.
func (c Config) Validate() error {
	for _, address := range c.addresses() {
		if _, _, err := net.SplitHostPort(address); err != nil || strings.Contains(address, "/") {
			return errors.New("CAPLINE_INGEST_METRICS: write each address as host:port, with no scheme or path, as in ingest:9090")
		}
	}
	return nil
}

func (c Config) addresses() []string {
	return strings.Fields(strings.Join(c.Ingest, " "))
}

// Source reads the configured addresses, or else Local.
func (c Config) Source() Source {
	if addresses := c.addresses(); len(addresses) > 0 {
		// No proxy: these are the cluster's own addresses.
		return scraper{addresses, &http.Client{Transport: &http.Transport{IdleConnTimeout: 10 * Interval}}}.read
	}
	return func(context.Context) (map[string]Counts, error) {
		if c.Local == nil {
			return nil, errors.New("CAPLINE_INGEST_METRICS is not set")
		}
		// Another collector's failure does not spoil ingest's counters.
		families, _ := c.Local.Gather()
		var refusals *dto.MetricFamily
		if i := slices.IndexFunc(families, func(f *dto.MetricFamily) bool { return f.GetName() == refusalsMetric }); i >= 0 {
			refusals = families[i]
		}
		return map[string]Counts{"local": countsOf(refusals)}, nil
	}
}

func countsOf(refusals *dto.MetricFamily) Counts {
	counts := Counts{}
	for _, metric := range refusals.GetMetric() {
		var cause api.Cause
		for _, label := range metric.GetLabel() {
			switch label.GetName() {
			case "reason":
				cause.Reason = label.GetValue()
			case "seller":
				cause.Seller = label.GetValue()
			}
		}
		counts[cause] += int64(metric.GetCounter().GetValue())
	}
	return counts
}

type scraper struct {
	addresses []string
	client    *http.Client
}

func (s scraper) read(ctx context.Context) (map[string]Counts, error) {
	targets, firstErr := s.resolve(ctx)
	var mu sync.Mutex
	var all sync.WaitGroup
	instances := map[string]Counts{}
	for _, target := range targets {
		all.Go(func() {
			counts, err := s.scrape(ctx, target)
			mu.Lock()
			defer mu.Unlock()
			if firstErr = cmp.Or(firstErr, err); err == nil {
				instances[target] = counts
			}
		})
	}
	all.Wait()
	if firstErr != nil {
		return instances, fmt.Errorf("CAPLINE_INGEST_METRICS: %w", firstErr)
	}
	return instances, nil
}

// resolve lists each instance once. An instance may have both kinds of address, so IPv6 is used only if there is no IPv4.
func (s scraper) resolve(ctx context.Context) (targets []string, firstErr error) {
	for _, address := range s.addresses {
		host, port, _ := net.SplitHostPort(address) // Validate has split it.
		ips, err := net.DefaultResolver.LookupIP(ctx, "ip", cmp.Or(host, "localhost"))
		if err != nil && firstErr == nil {
			firstErr = fmt.Errorf("%s has no address: check the name, and that ingest is running", host)
		}
		hasV4 := slices.ContainsFunc(ips, func(ip net.IP) bool { return ip.To4() != nil })
		for _, ip := range ips {
			if target := net.JoinHostPort(ip.String(), port); (ip.To4() != nil) == hasV4 && !slices.Contains(targets, target) {
				targets = append(targets, target)
			}
		}
	}
	return targets, firstErr
}

func (s scraper) scrape(ctx context.Context, target string) (Counts, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+target+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%s does not answer: check that ingest is running there, and that the network lets policy-reeval reach it", target)
	}
	defer response.Body.Close()
	// Ingest has at most 8,000 series of refusals, of some 150 bytes.
	const most = 16 << 20
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(io.LimitReader(response.Body, most))
	if err != nil || families[receivedMetric] == nil {
		return nil, fmt.Errorf("%s does not serve ingest's metrics: give the port of its CAPLINE_OPS_LISTEN", target)
	}
	return countsOf(families[refusalsMetric]), nil
}
