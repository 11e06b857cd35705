package ingest_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/service/ingest"
	"example.com/capline/internal/service/settings"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
	"example.com/capline/pkg/tmpx"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting until", what)
		}
	}
}

var (
	key        = must.Get(tmpx.GenerateKey("k1", time.Now()))
	signatures = pixel.Signatures{Secret: "the secret of these tests"}
	pkg        = catalog.Ref{Seller: "https://ads.example/", ID: "pkg-1"}
	rampID     = must.Get(identity.ParseToken("rampid:abc"))
	token      = seal(key)
	// tag is a signed target that lacks a token and an id.
	tag = tagFor(pkg)
)

func seal(key *tmpx.Key) string {
	return must.Get(key.Seal(tmpx.NewPlaintext(time.Now(), "US", rampID)))
}

func tagFor(ref catalog.Ref) string {
	return fmt.Sprintf("/imp?seller=%s&pkg=%s&sig=%s", url.QueryEscape(string(ref.Seller)), ref.ID, signatures.Sign(ref))
}

// edge is a running ingest on an in-process broker.
type edge struct {
	t       testing.TB
	address string
	keyFile string
	broker  *kfake.Cluster
	kafka   *kafka.Cluster
	metrics *prometheus.Registry
	logs    *observer.ObservedLogs
	// stop ends ingest and waits for it.
	stop func()
}

func start(t testing.TB, config ingest.Config) *edge {
	core, logs := observer.New(zap.DebugLevel)
	e := &edge{t: t, keyFile: filepath.Join(t.TempDir(), "keys.json"), metrics: prometheus.NewRegistry(), logs: logs}
	e.broker = must.Get(kfake.NewCluster(kfake.NumBrokers(1)))
	t.Cleanup(e.broker.Close)
	e.kafka = must.Get(kafka.Connect(t.Context(), stream.Config{Brokers: e.broker.ListenAddrs()}, zap.New(core), e.metrics))
	t.Cleanup(e.kafka.Close)
	must.Get(e.kafka.CreateTopics(t.Context(), kafka.Layout{Partitions: 3}, policy.Retention(35*24*time.Hour)))
	check(t, must.Get(tmpx.NewKeySet(key)).WriteFile(e.keyFile))

	listener := must.Get(net.Listen("tcp", "127.0.0.1:0"))
	e.address, config.Keys, config.Signatures = listener.Addr().String(), e.keyFile, settings.Signatures(signatures)
	service := must.Get(ingest.New(config, listener, e.kafka, zap.New(core), e.metrics))
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- service.Run(ctx) }()
	e.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(e.stop)
	return e
}

type reply struct {
	*http.Response
	body string
}

// String gives the status and the result, such as "200 accepted".
func (r reply) String() string {
	return fmt.Sprint(r.StatusCode, " ", r.Header.Get(ingest.ResultHeader))
}

func (e *edge) get(target string) reply { return e.send("GET", target, "", "") }

// send writes a request exactly as given, which net/http's client would not.
func (e *edge) send(method, target, header, body string) reply {
	conn := must.Get(net.Dial("tcp", e.address))
	defer conn.Close()
	check(e.t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	if header != "" {
		header += "\r\n"
	}
	must.Get(fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: px\r\nContent-Length: %d\r\n%s\r\n%s", method, target, len(body), header, body))
	response := must.Get(http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: method})) //nolint:bodyclose // It is closed next; must hides that.
	defer response.Body.Close()
	return reply{response, string(must.Get(io.ReadAll(response.Body)))}
}

func (e *edge) records(topic stream.Topic) (records []*kgo.Record) {
	ranges := must.Get(e.kafka.Ranges(e.t.Context(), topic))
	check(e.t, e.kafka.Read(e.t.Context(), topic, ranges, func(_ context.Context, batch *kafka.Batch) error {
		records = append(records, batch.Records...)
		return nil
	}))
	return records
}

func (e *edge) exposures() (exposures []event.Exposure) {
	for _, r := range e.records(stream.Exposures) {
		exposures = append(exposures, must.Get(new(event.Decoder).Exposure(r.Value, event.MessagePack)))
	}
	return exposures
}

func (e *edge) distinctIDs() int {
	ids := map[string]bool{}
	for _, exposure := range e.exposures() {
		ids[exposure.ID] = true
	}
	return len(ids)
}

// sum adds up the series of a metric that have all the given label values, and counts them.
func (e *edge) sum(name string, values ...string) (total, series int) {
	for _, family := range must.Get(e.metrics.Gather()) {
		for _, metric := range family.GetMetric() {
			missing := slices.Clone(values)
			for _, label := range metric.GetLabel() {
				missing = slices.DeleteFunc(missing, func(value string) bool { return value == label.GetValue() })
			}
			if family.GetName() == name && len(missing) == 0 {
				total += int(metric.GetCounter().GetValue() + metric.GetGauge().GetValue())
				series++
			}
		}
	}
	return total, series
}

func (e *edge) total(name string, values ...string) int {
	total, _ := e.sum("capline_ingest_"+name, values...)
	return total
}
