//go:build integration

package kafka_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/service/settings"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

// produceWith connects with the settings, makes the topics, and produces one record on a new connection.
func produceWith(t *testing.T, given ...servers.Settings) error {
	t.Helper()
	cluster, err := kafka.Connect(t.Context(), servers.Parse[settings.Kafka](t, given...).Config(), zap.NewNop(), nil)
	if err != nil {
		return err
	}
	defer cluster.Close()
	if _, err := cluster.CreateTopics(t.Context(), kafka.Layout{Partitions: 1}, policy.Retention(time.Hour)); err != nil {
		return err
	}
	client, err := cluster.Client("")
	if err != nil {
		return err
	}
	defer client.Close()
	return client.ProduceSync(t.Context(), &kgo.Record{Topic: cluster.Name(stream.Exposures)}).FirstErr()
}

func TestEveryKindOfKafkaLoginCanProduce(t *testing.T) {
	broker := servers.SharedBroker(t)
	logins := map[string]servers.Settings{"mutual TLS": broker.MutualTLSSettings(t)}
	for _, mechanism := range []string{"plain", "scram-sha-256", "SCRAM-SHA-512", "oauthbearer"} {
		logins[mechanism] = broker.SASLSettings(t, mechanism)
	}
	for name, settings := range logins {
		if err := produceWith(t, settings); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOneTokenFromTheEndpointServesAllConnections(t *testing.T) {
	var issued atomic.Int32
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id, secret, _ := r.BasicAuth(); id != servers.User || secret != servers.Password || r.FormValue("scope") != "kafka write" {
			http.Error(w, "unknown client", http.StatusUnauthorized)
			return
		}
		issued.Add(1)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":%q,"token_type":"bearer","expires_in":3600}`, servers.BearerToken(time.Now().Add(time.Hour)))
	}))
	defer endpoint.Close()
	err := produceWith(t, servers.SharedBroker(t).SASLSettings(t, "plain"), servers.Settings{
		"CAPLINE_KAFKA_SASL":                        "oauthbearer",
		"CAPLINE_KAFKA_OAUTH_TOKEN_URL":             endpoint.URL,
		"CAPLINE_KAFKA_OAUTH_SCOPES":                "kafka,write",
		"CAPLINE_KAFKA_OAUTH_EXTENSIONS":            "logicalCluster=a,identityPoolId=b",
		"CAPLINE_KAFKA_ALLOW_CLEARTEXT_CREDENTIALS": "true",
	})
	if err != nil || issued.Load() != 1 {
		t.Fatalf("%d tokens were issued; error %v", issued.Load(), err)
	}
}

func TestAFailedKafkaLoginNamesItsCauseAndNotTheSecret(t *testing.T) {
	broker := servers.SharedBroker(t)
	expired := broker.SASLSettings(t, "oauthbearer")
	if err := os.WriteFile(expired["CAPLINE_KAFKA_OAUTH_TOKEN_FILE"], []byte(servers.BearerToken(time.Now().Add(-time.Hour))), 0o600); err != nil {
		t.Fatal(err)
	}
	scram := broker.SASLSettings(t, "scram-sha-512")
	for want, settings := range map[string]servers.Settings{
		"SASL_AUTHENTICATION_FAILED": servers.Merge(scram, servers.Settings{"CAPLINE_KAFKA_PASSWORD": "wrong-secret"}),
		"unknown authority":          servers.Merge(scram, servers.Settings{"CAPLINE_KAFKA_TLS_CA": servers.NewCertificates(t).CA}),
		"invalid_token":              expired,
		"remote error: tls":          {"CAPLINE_KAFKA_BROKERS": broker.MutualTLS, "CAPLINE_KAFKA_TLS_CA": broker.Certificates.CA},
		"speaking to a tls endpoint": {"CAPLINE_KAFKA_BROKERS": broker.SASL},
	} {
		if err := produceWith(t, settings); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "wrong-secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
