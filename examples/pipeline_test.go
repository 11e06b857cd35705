//go:build integration

package examples_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"testing"

	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/service/settings"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/stream"
)

const (
	sellerURL = "https://seller.example/"
	maid      = "550e8400-e29b-41d4-a716-446655440000"
	maidKey   = "140f39b05a2d9de451b9b7ad2d1f4a26"
)

// pipeline is the built programs on Apache Kafka and Valkey.
type pipeline struct {
	*servers.Pipeline
	t     *testing.T
	kafka *kafka.Cluster
}

func start(t *testing.T) pipeline {
	p := servers.StartPipeline(t, servers.PlainKafka(t), servers.StartValkey(t, servers.ValkeyOptions{}).Settings())
	cluster := must.Get(kafka.Connect(t.Context(), servers.Parse[settings.Kafka](t, p.Settings).Config(), zap.NewNop(), nil))
	t.Cleanup(cluster.Close)
	return pipeline{p, t, cluster}
}

// register makes a package with a cap of its own.
func (p pipeline) register(pkg string, maximum int) {
	admin := servers.API{Client: http.DefaultClient, URL: p.PolicyReeval.URL, Token: p.Settings["CAPLINE_ADMIN_TOKEN"]}
	week := servers.Object{"interval": 7, "unit": "days"}
	must.Do(admin.Call(http.MethodPut, "/v1/policies/package:"+pkg, servers.Object{"window": week, "max_impression_count": maximum}, nil))
	must.Do(admin.Call(http.MethodPut, "/v1/packages", servers.Object{"seller_agent_url": sellerURL, "package_id": pkg, "fcap_keys": []string{"package:" + pkg}}, nil))
}

// awaitEligible waits until the MAID is eligible for just these packages.
func (p pipeline) awaitEligible(want ...string) {
	p.t.Helper()
	match := servers.API{Client: http.DefaultClient, URL: p.IdentityMatch.URL, Token: p.Settings["CAPLINE_MATCH_TOKEN"]}
	servers.Await(p.t, fmt.Sprint("the eligible packages to be ", want), func() error {
		var reply struct {
			Eligible []string `json:"eligible_package_ids"`
		}
		err := match.Call(http.MethodPost, "/identity", servers.Object{
			"type": "identity_match_request", "request_id": "r1", "seller_agent_url": sellerURL,
			"identities": []servers.Object{{"uid_type": "maid", "user_token": maid}},
		}, &reply)
		if err == nil && fmt.Sprint(reply.Eligible) != fmt.Sprint(want) {
			err = fmt.Errorf("they are %v", reply.Eligible)
		}
		return err
	})
}

// awaitNoLag waits until a program has committed the end of every partition that has records.
func (p pipeline) awaitNoLag(program string, topic stream.Topic) {
	p.t.Helper()
	servers.Await(p.t, program+" to have no lag", func() error {
		committed, err := p.kafka.Admin().FetchOffsets(context.Background(), p.kafka.Group(program))
		for partition, r := range must.Get(p.kafka.Ranges(context.Background(), topic)) {
			if at, _ := committed.Lookup(p.kafka.Name(topic), partition); err == nil && r.End > 0 && at.At != r.End {
				err = fmt.Errorf("partition %d is at %d of %d", partition, at.At, r.End)
			}
		}
		return err
	})
}

// counted is how many impressions the exposure worker has counted.
func (p pipeline) counted() string {
	response, err := http.Get(p.ExposureWorker.OpsURL + "/metrics")
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	return regexp.MustCompile(`capline_exposure_worker_events_total\{\w+="counted"\} (\d+)`).FindStringSubmatch(string(must.Get(io.ReadAll(response.Body))))[1]
}
