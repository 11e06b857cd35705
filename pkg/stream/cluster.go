// Package stream connects to Kafka. A [Cluster] knows the connection settings
// and the topics' names. Package producer publishes impressions through one.
package stream

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/plugin/kprom"
	"github.com/twmb/franz-go/plugin/kzap"
	"go.uber.org/zap"

	"example.com/capline/internal/support/setting"
)

// DefaultPrefix starts the names of topics and consumer groups.
const DefaultPrefix = "capline"

// Config says how to reach Kafka.
type Config struct {
	// Kafka brokers to start from, as host:port.
	Brokers []string
	// Prefix is DefaultPrefix when empty.
	Prefix   string
	Security Security
}

var prefixPattern = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,200}$`)

func (c *Config) normalize() error {
	var brokers []string
	for _, broker := range c.Brokers {
		if broker = strings.TrimSpace(broker); broker == "" {
			continue
		}
		if _, _, err := net.SplitHostPort(broker); err != nil || strings.Contains(broker, "/") {
			return fmt.Errorf("%s: write each broker as host:port, with no scheme, and commas between them", setting.KafkaBrokers)
		}
		brokers = append(brokers, broker)
	}
	c.Brokers = brokers
	if len(brokers) == 0 {
		return fmt.Errorf("%s is not set: give the brokers as host:port, with commas between them", setting.KafkaBrokers)
	}
	if c.Prefix == "" {
		c.Prefix = DefaultPrefix
	}
	if !prefixPattern.MatchString(c.Prefix) {
		return fmt.Errorf("%s: %q must be up to 200 letters, digits, dots, _ and -", setting.TopicPrefix, c.Prefix)
	}
	return nil
}

// Cluster is one Capline deployment's view of a Kafka cluster.
type Cluster struct {
	config  Config
	options []kgo.Opt
	log     *zap.Logger
	metrics prometheus.Registerer
	admin   *kgo.Client
	// watcher is the client of the brokerWatch.
	watcher *kgo.Client
}

// A broker that has not answered by now is down, or the setting is wrong.
const connectTimeout = 10 * time.Second

// Connect checks the settings and that a broker answers. metrics may be nil.
func Connect(ctx context.Context, config Config, log *zap.Logger, metrics prometheus.Registerer) (*Cluster, error) {
	if err := config.normalize(); err != nil {
		return nil, err
	}
	dialer, dialerErr := config.Security.dialer()
	options, err := config.Security.options()
	if err := cmp.Or(dialerErr, err); err != nil {
		return nil, err
	}
	options = append(options, kgo.SeedBrokers(config.Brokers...),
		kgo.WithLogger(kzap.New(log.Named("kafka"), kzap.Level(kgo.LogLevelWarn))),
		// The default of 5 s would hold a produce that long after a leader moves.
		kgo.MetadataMinAge(250*time.Millisecond),
		kgo.DisableClientMetrics())
	brokers := newBrokerWatch(dialer, log)
	options = append(options, kgo.Dialer(brokers.dial), kgo.WithHooks(brokers))
	c := &Cluster{config: config, options: options, log: log, metrics: metrics}
	if c.admin, err = c.Client(""); err != nil {
		return nil, err
	}
	// The other clients report an outage, so this one logs nothing.
	if c.watcher, err = c.Client("", kgo.Dialer(dialer), kgo.WithLogger(kzap.New(zap.NewNop()))); err != nil {
		c.admin.Close()
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if err := c.admin.Ping(ctx); err != nil {
		c.Close()
		return nil, fmt.Errorf("no broker in %s (%s) answers; check it, and the TLS and SASL settings: %w", setting.KafkaBrokers, strings.Join(config.Brokers, ","), err)
	}
	go brokers.run(c.watcher)
	return c, nil
}

// Close releases the cluster's own connections. Whatever was made from it is closed separately.
func (c *Cluster) Close() {
	c.watcher.Close()
	c.admin.Close()
}

// Admin returns a client for looking at topics and groups. Do not close it.
func (c *Cluster) Admin() *kadm.Client { return kadm.NewClient(c.admin) }

// Client returns a new client with the cluster's connection settings. A name,
// which must be unique in the process, labels its metrics; without one it has none.
func (c *Cluster) Client(name string, options ...kgo.Opt) (*kgo.Client, error) {
	all := append(slices.Clone(c.options), kgo.ClientID(strings.TrimSuffix("capline-"+name, "-")))
	if name != "" && c.metrics != nil {
		all = append(all, kgo.WithHooks(kprom.NewMetrics("capline", kprom.Subsystem("kafka"), kprom.Registerer(c.metrics), kprom.WithClientLabel())))
	}
	client, err := kgo.NewClient(append(all, options...)...)
	if err != nil {
		return nil, fmt.Errorf("kafka settings: %w", err)
	}
	return client, nil
}

// Name returns a topic's full name.
func (c *Cluster) Name(topic Topic) string { return c.config.Prefix + "." + string(topic) }
