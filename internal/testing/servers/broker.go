package servers

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"text/template"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The account that secured servers accept, with every right.
const (
	User     = "capline"
	Password = "test-password"
)

//go:embed kafka.properties.tmpl
var kafkaProperties string

// KafkaOptions change the broker that [StartKafka] starts.
type KafkaOptions struct {
	// Advertised is where clients of the plain listener are sent, such as to a proxy.
	Advertised string
	// Properties are more lines of server.properties.
	Properties []string
}

// KafkaServer is a one-node Apache Kafka. Its data outlasts a restart.
type KafkaServer struct {
	*Process
	Broker
}

// StartKafka starts a broker for this test alone. That takes about ten seconds of CPU,
// so use [Kafka] or [SharedBroker] unless the test stops or reconfigures it.
func StartKafka(t T, options KafkaOptions) *KafkaServer {
	t.Helper()
	broker := Broker{Plain: FreeAddress(t), SASL: FreeAddress(t), MutualTLS: FreeAddress(t), Certificates: NewCertificates(t)}
	var properties strings.Builder
	check(t, template.Must(template.New("").Parse(kafkaProperties)).Execute(&properties, struct {
		Broker
		Data, Controller, Advertised, Keystore, User, Password string
		Extra                                                  []string
	}{
		Broker:     broker,
		Data:       t.TempDir(),
		Controller: FreeAddress(t),
		Advertised: cmp.Or(options.Advertised, broker.Plain),
		Keystore:   WriteFile(t, "keystore.pem", ReadFile(t, broker.Certificates.Key)+ReadFile(t, broker.Certificates.Cert)),
		User:       User,
		Password:   Password,
		Extra:      options.Properties,
	}))
	config := WriteFile(t, "server.properties", properties.String())

	account := fmt.Sprintf("=[name=%s,password=%s]", User, Password)
	Output(t, kafkaCommand(t, "kafka.tools.StorageTool", "format", "--config", config, "--cluster-id", "capline-test-cluster-A",
		"--add-scram", "SCRAM-SHA-256"+account, "--add-scram", "SCRAM-SHA-512"+account))
	command := func() *exec.Cmd { return kafkaCommand(t, "kafka.Kafka", config) }
	return &KafkaServer{Process: StartProcess(t, "Kafka", command, func() error { return brokerReady(broker.Plain) }), Broker: broker}
}

func kafkaCommand(t T, class string, args ...string) *exec.Cmd {
	t.Helper()
	jars := filepath.Join(toolsDir(t), "kafka", "*")
	if found, _ := filepath.Glob(jars); len(found) == 0 {
		t.Fatalf("Kafka is not installed; run scripts/install-tools.sh")
	}
	// The quick compiler and the serial collector halve the CPU of a short-lived broker.
	jvm := []string{"-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Dlog4j2.level=WARN", "-cp", jars, class}
	return exec.Command("java", append(jvm, args...)...)
}

// brokerReady waits for the broker to list itself, which it does once it is unfenced.
func brokerReady(address string) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.RequestRetries(0))
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	metadata, err := kadm.NewClient(client).BrokerMetadata(ctx)
	if err == nil && len(metadata.Brokers) == 0 {
		return errors.New("the broker is fenced")
	}
	return err
}
