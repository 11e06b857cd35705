package traffic_test

import (
	"context"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/service/policyreeval/traffic"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

func connect(t *testing.T) (*kfake.Cluster, *kafka.Cluster) {
	broker := must.Get(kfake.NewCluster(kfake.NumBrokers(1)))
	t.Cleanup(broker.Close)
	cluster := must.Get(kafka.Connect(t.Context(), stream.Config{Brokers: broker.ListenAddrs()}, zap.NewNop(), nil))
	t.Cleanup(cluster.Close)
	must.Get(cluster.CreateTopics(t.Context(), kafka.Layout{Partitions: 1}, policy.DefaultRetention))
	return broker, cluster
}

// sampler returns a function that takes the next sample, one interval after the last.
func sampler(m *traffic.Monitor) func(context.Context) api.Overview {
	now := time.Now()
	return func(ctx context.Context) api.Overview {
		now = now.Add(traffic.Interval)
		m.Sample(ctx, now)
		return m.Overview()
	}
}

func TestRateAndLagFollowTheTopic(t *testing.T) {
	_, cluster := connect(t)
	publisher := must.Get(cluster.Publisher(""))
	defer publisher.Close()
	sample := sampler(traffic.New(cluster, traffic.Config{}.Source()))
	sample(t.Context())
	for _, step := range []struct {
		published, committed, waiting int64
		rate, seconds                 float64
	}{{30, 0, 30, 10, 0}, {6, 10, 26, 2, 3}, {0, 29, 7, 0, 6}, {0, 30, 6, 0, 6}, {3, 39, 0, 1, 0}} {
		for range step.published {
			if err := publisher.Publish(t.Context(), stream.Exposures, &kgo.Record{}); err != nil {
				t.Fatal(err)
			}
		}
		var offsets kadm.Offsets
		offsets.AddOffset(cluster.Name(stream.Exposures), 0, step.committed, -1)
		if err := cluster.Admin().CommitAllOffsets(t.Context(), cluster.Group(kafka.ExposureWorker), offsets); err != nil {
			t.Fatal(err)
		}
		o := sample(t.Context())
		if rate, lag := o.Rates[len(o.Rates)-1], o.Lags[0]; rate.Accepted != step.rate || lag.Records != step.waiting || lag.Seconds != step.seconds {
			t.Errorf("%+v: got %+v and %+v", step, rate, lag)
		}
		if !strings.Contains(o.IngestProblem, "CAPLINE_INGEST_METRICS is not set") {
			t.Errorf("the problem is %q", o.IngestProblem)
		}
	}
}

// pod serves metrics as ingest does.
func pod(t *testing.T) (*httptest.Server, *prometheus.CounterVec) {
	registry := prometheus.NewRegistry()
	promauto.With(registry).NewCounter(prometheus.CounterOpts{Name: "capline_ingest_received_total"})
	refusals := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: "capline_ingest_refusals_total"}, []string{"source", "reason", "seller"})
	server := httptest.NewServer(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	t.Cleanup(server.Close)
	return server, refusals
}

func TestRefusalsAddUpOverInstancesRestartsAndOutages(t *testing.T) {
	broker, cluster := connect(t)
	podA, a := pod(t)
	podB, b := pod(t)
	// The first and the last name one instance.
	addresses := []string{podA.Listener.Addr().String(), podB.Listener.Addr().String(), strings.Replace(podA.Listener.Addr().String(), "127.0.0.1", "localhost", 1)}
	sample := sampler(traffic.New(cluster, traffic.Config{Ingest: addresses}.Source()))
	cause := api.Cause{Reason: "unknown_kid", Seller: "https://a.example/"}
	expect := func(ctx context.Context, recent, total int64, instances int) api.Overview {
		t.Helper()
		o := sample(ctx)
		if want := []api.Refusal{{Cause: cause, Recent: recent, Total: total}}; !reflect.DeepEqual(o.Refusals, want) || o.Instances != instances {
			t.Fatalf("got %+v, want %+v from %d instances", o, want, instances)
		}
		return o
	}

	a.WithLabelValues("http", cause.Reason, cause.Seller).Add(100)
	expect(t.Context(), 0, 100, 2)
	a.WithLabelValues("topic", cause.Reason, cause.Seller).Add(2)
	b.WithLabelValues("http", cause.Reason, cause.Seller).Add(7)
	if o := expect(t.Context(), 9, 109, 2); o.Rates[0].Refused != 3 {
		t.Errorf("%v refused a second", o.Rates[0].Refused)
	}
	b.Reset()
	b.WithLabelValues("http", cause.Reason, cause.Seller).Add(4)
	expect(t.Context(), 13, 106, 2)

	podB.Close()
	broker.Close()
	a.WithLabelValues("http", cause.Reason, cause.Seller).Add(1)
	if o := expect(t.Context(), 14, 107, 1); o.KafkaProblem == "" || !strings.Contains(o.IngestProblem, podB.Listener.Addr().String()) {
		t.Errorf("the problems are %q and %q", o.KafkaProblem, o.IngestProblem)
	}
}

func TestAnAddressWithASchemeIsRefused(t *testing.T) {
	if err := (traffic.Config{Ingest: []string{"http://ingest:9090/metrics"}}).Validate(); err == nil || !strings.Contains(err.Error(), "CAPLINE_INGEST_METRICS") {
		t.Errorf("got %v", err)
	}
}
