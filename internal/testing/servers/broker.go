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

// KafkaServer is one node of Apache Kafka. Its data outlasts a restart.
type KafkaServer struct {
	*Process
	Broker
}

// StartKafka starts a broker for this test alone. That takes about ten seconds of CPU,
// so use [Kafka] or [SharedBroker] unless the test stops or reconfigures it.
func StartKafka(t T, options KafkaOptions) *KafkaServer {
	t.Helper()
	server := newBroker(t, options, 0, []string{FreeAddress(t)})
	server.Start()
	return server
}

// StartKafkaCluster starts three nodes, each a broker and a controller. A node's id is its index plus one.
func StartKafkaCluster(t T) []*KafkaServer {
	t.Helper()
	controllers := []string{FreeAddress(t), FreeAddress(t), FreeAddress(t)}
	var nodes []*KafkaServer
	for i := range controllers {
		nodes = append(nodes, newBroker(t, KafkaOptions{Properties: []string{"offsets.topic.replication.factor=3"}}, i, controllers))
	}
	// None is ready before it has a quorum.
	for _, node := range nodes {
		node.Spawn()
	}
	for _, node := range nodes {
		node.awaitReady()
	}
	return nodes
}

// newBroker prepares the node that has controllers[index].
func newBroker(t T, options KafkaOptions, index int, controllers []string) *KafkaServer {
	t.Helper()
	var voters []string
	for i, address := range controllers {
		voters = append(voters, fmt.Sprintf("%d@%s", i+1, address))
	}
	heap := "-Xmx512m"
	if len(controllers) > 1 {
		heap = "-Xmx256m"
	}
	broker := Broker{Plain: FreeAddress(t), SASL: FreeAddress(t), MutualTLS: FreeAddress(t), Certificates: NewCertificates(t)}
	var properties strings.Builder
	check(t, template.Must(template.New("").Parse(kafkaProperties)).Execute(&properties, struct {
		Broker
		ID                                                             int
		Data, Voters, Controller, Advertised, Keystore, User, Password string
		Extra                                                          []string
	}{
		Broker:     broker,
		Data:       t.TempDir(),
		ID:         index + 1,
		Voters:     strings.Join(voters, ","),
		Controller: controllers[index],
		Advertised: cmp.Or(options.Advertised, broker.Plain),
		Keystore:   WriteFile(t, "keystore.pem", ReadFile(t, broker.Certificates.Key)+ReadFile(t, broker.Certificates.Cert)),
		User:       User,
		Password:   Password,
		Extra:      options.Properties,
	}))
	config := WriteFile(t, "server.properties", properties.String())

	account := fmt.Sprintf("=[name=%s,password=%s]", User, Password)
	Output(t, kafkaCommand(t, heap, "kafka.tools.StorageTool", "format", "--config", config, "--cluster-id", "capline-test-cluster-A",
		"--add-scram", "SCRAM-SHA-256"+account, "--add-scram", "SCRAM-SHA-512"+account))
	command := func() *exec.Cmd { return kafkaCommand(t, heap, "kafka.Kafka", config) }
	return &KafkaServer{Process: newProcess(t, "Kafka", command, func() error { return brokerReady(broker.Plain, len(controllers)) }), Broker: broker}
}

func kafkaCommand(t T, heap, class string, args ...string) *exec.Cmd {
	t.Helper()
	jars := filepath.Join(toolsDir(t), "kafka", "*")
	if found, _ := filepath.Glob(jars); len(found) == 0 {
		t.Fatalf("Kafka is not installed; run scripts/install-tools.sh")
	}
	// The quick compiler and the serial collector halve the CPU of a short-lived broker.
	jvm := []string{heap, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Dlog4j2.level=WARN", "-cp", jars, class}
	return exec.Command("java", append(jvm, args...)...)
}

// brokerReady waits for the broker to list all the nodes, which it does once they are unfenced.
func brokerReady(address string, nodes int) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.RequestRetries(0))
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	metadata, err := kadm.NewClient(client).BrokerMetadata(ctx)
	if err == nil && len(metadata.Brokers) < nodes {
		return errors.New("a broker is fenced")
	}
	return err
}
