package stream

import (
	"context"
	"errors"
	"maps"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap"

	"example.com/capline/internal/support/hangup"
)

const (
	// A broker's leaving is noticed within one interval, plus one timeout for each look that asks that very broker.
	brokerWatchInterval = time.Second
	brokerWatchTimeout  = 1500 * time.Millisecond
	// dialTimeout is kgo's default.
	dialTimeout = 10 * time.Second
)

var errBrokerLeft = errors.New("a broker has left the cluster")

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// brokerWatch takes a cluster's clients off a broker as soon as Kafka has dropped it.
//
// A frozen broker still accepts connections, and never says that its partitions
// have moved. Left alone, kgo waits out each request and each new handshake, for up
// to a minute in all. Shorter timeouts would also fail a broker that is only slow.
type brokerWatch struct {
	dialer dialFunc
	log    *zap.Logger

	mu sync.Mutex
	// connections has a group for each address. That of a broker that has left stays, ended, until it is back.
	connections  map[string]*hangup.Group
	listed, left map[string]bool
	clients      map[*kgo.Client]bool
}

func newBrokerWatch(dialer dialFunc, log *zap.Logger) *brokerWatch {
	return &brokerWatch{dialer: dialer, log: log, connections: map[string]*hangup.Group{}, left: map[string]bool{}, clients: map[*kgo.Client]bool{}}
}

// OnNewClient implements kgo.HookNewClient.
func (w *brokerWatch) OnNewClient(client *kgo.Client) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.clients[client] = true
}

// OnClientClosed implements kgo.HookClientClosed.
func (w *brokerWatch) OnClientClosed(client *kgo.Client) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.clients, client)
}

func (w *brokerWatch) dial(ctx context.Context, network, address string) (net.Conn, error) {
	w.mu.Lock()
	group := w.groupOf(address)
	w.mu.Unlock()
	return group.Dial(ctx, func(ctx context.Context) (net.Conn, error) { return w.dialer(ctx, network, address) })
}

// groupOf needs mu.
func (w *brokerWatch) groupOf(address string) *hangup.Group {
	if w.connections[address] == nil {
		w.connections[address] = hangup.NewGroup()
	}
	return w.connections[address]
}

// run lists the brokers until the client is closed. That client must dial on
// its own, or it could not find a cluster of which only a broker that had left is up.
func (w *brokerWatch) run(client *kgo.Client) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{} // Nil would ask for all.
	for ticks := time.Tick(brokerWatchInterval); ; {
		ctx, cancel := context.WithTimeout(client.Context(), brokerWatchTimeout)
		asked := *request // One that timed out may still be read.
		response, err := asked.RequestWith(ctx, client)
		cancel()
		if err == nil && len(response.Brokers) > 0 {
			w.update(response.Brokers)
		}
		select {
		case <-ticks:
		case <-client.Context().Done():
			return
		}
	}
}

func (w *brokerWatch) update(brokers []kmsg.MetadataResponseBroker) {
	listed := map[string]bool{}
	for _, broker := range brokers {
		listed[net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port)))] = true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	before := w.listed
	if w.listed = listed; before == nil || maps.Equal(before, listed) {
		return
	}
	for address := range before {
		if !listed[address] {
			w.log.Warn("a Kafka broker has left the cluster", zap.String("address", address))
			w.left[address] = true
			w.groupOf(address).End(errBrokerLeft)
		}
	}
	for address, group := range w.connections {
		back := listed[address] && w.left[address]
		// An address in the settings can be another name of any broker.
		otherName := !listed[address] && !w.left[address]
		if back || otherName {
			group.End(errBrokerLeft)
			delete(w.connections, address)
			delete(w.left, address)
		}
	}
	for client := range w.clients {
		client.ForceMetadataRefresh()
	}
}
