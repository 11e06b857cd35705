package servers

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// SharedBrokerVariable holds a [Broker] as JSON. The withkafka command sets it, so that
// the tests of all packages share one JVM.
const SharedBrokerVariable = "CAPLINE_TEST_SHARED_BROKER"

// Broker holds the addresses of one Kafka's listeners.
type Broker struct {
	Plain        string // no TLS, no authentication
	SASL         string // TLS, with PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER
	MutualTLS    string
	Certificates Certificates
}

// Kafka returns the settings of a real Kafka, with a topic prefix that is this test's
// own. It creates no topics.
func Kafka(t T) Settings {
	t.Helper()
	if production(t) {
		return SharedBroker(t).SASLSettings(t, "scram-sha-512")
	}
	return PlainKafka(t)
}

// PlainKafka is [Kafka] for a test whose clients cannot authenticate.
func PlainKafka(t T) Settings {
	t.Helper()
	if brokers := os.Getenv("CAPLINE_TEST_KAFKA_BROKERS"); brokers != "" {
		return Broker{Plain: brokers}.Settings(t)
	}
	return SharedBroker(t).Settings(t)
}

// SharedBroker returns the Kafka that withkafka started, or else starts one for this test.
func SharedBroker(t T) Broker {
	t.Helper()
	shared := os.Getenv(SharedBrokerVariable)
	if shared == "" {
		return StartKafka(t, KafkaOptions{}).Broker
	}
	var broker Broker
	check(t, json.Unmarshal([]byte(shared), &broker))
	return broker
}

// Settings returns the settings for the plain listener, with a new topic prefix whose
// topics are deleted when the test ends.
func (b Broker) Settings(t T) Settings {
	prefix := "t" + strings.ToLower(rand.Text()[:10])
	client := b.Client(t)
	t.Cleanup(func() {
		if err := deleteTopics(kadm.NewClient(client), prefix); err != nil {
			t.Logf("the topics of %s remain: %v", prefix, err)
		}
	})
	return Settings{"CAPLINE_KAFKA_BROKERS": b.Plain, "CAPLINE_TOPIC_PREFIX": prefix}
}

// SASLSettings is [Broker.Settings] for a SASL mechanism over TLS.
func (b Broker) SASLSettings(t T, mechanism string) Settings {
	credentials := Settings{"CAPLINE_KAFKA_USERNAME": User, "CAPLINE_KAFKA_PASSWORD": Password}
	if mechanism == "oauthbearer" {
		credentials = Settings{"CAPLINE_KAFKA_OAUTH_TOKEN_FILE": WriteFile(t, "token", BearerToken(time.Now().Add(time.Hour)))}
	}
	return Merge(b.Settings(t), credentials, Settings{
		"CAPLINE_KAFKA_BROKERS": b.SASL,
		"CAPLINE_KAFKA_TLS_CA":  b.Certificates.CA,
		"CAPLINE_KAFKA_SASL":    mechanism,
	})
}

// MutualTLSSettings is [Broker.Settings] for a client certificate.
func (b Broker) MutualTLSSettings(t T) Settings {
	return Merge(b.Settings(t), Settings{
		"CAPLINE_KAFKA_BROKERS":  b.MutualTLS,
		"CAPLINE_KAFKA_TLS_CA":   b.Certificates.CA,
		"CAPLINE_KAFKA_TLS_CERT": b.Certificates.Cert,
		"CAPLINE_KAFKA_TLS_KEY":  b.Certificates.Key,
	})
}

// Client returns a client of the plain listener, which is closed when the test ends.
func (b Broker) Client(t T, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(strings.Split(b.Plain, ",")...))...)
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

// BearerToken returns an unsigned JWT for [User]. The test broker checks its subject and expiry.
func BearerToken(expires time.Time) string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"none"}`)) + "." + encode(fmt.Appendf(nil, `{"sub":%q,"exp":%d}`, User, expires.Unix())) + "."
}

func deleteTopics(admin *kadm.Client, prefix string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	topics, err := admin.ListTopics(ctx)
	if err != nil {
		return err
	}
	var own []string
	for name := range topics {
		if strings.HasPrefix(name, prefix+".") {
			own = append(own, name)
		}
	}
	_, err = admin.DeleteTopics(ctx, own...)
	return err
}
