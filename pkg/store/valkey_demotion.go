package store

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/valkey-io/valkey-go"

	"example.com/capline/internal/support/hangup"
)

// roleInterval bounds how long a server is still read after it has become a replica.
const roleInterval = 250 * time.Millisecond

var errDemoted = errors.New("the server has become a replica: dialing again until its address leads to a primary")

// demotionWatch follows a failover behind one address, such as a Service, a DNS
// name or a proxy. Open connections stay with the old primary, which refuses
// writes but answers reads. Clusters and Sentinels tell the client themselves.
//
// valkey-go's EnableRedirect would go to the address that the replica names, which
// need not be reachable from here, and would then keep to that one.
type demotionWatch struct {
	connections atomic.Pointer[hangup.Group]
	demoted     atomic.Bool
	closed      context.Context
	stop        context.CancelFunc
}

// newDemotionWatch has the option's connections made through the watch.
func newDemotionWatch(option *valkey.ClientOption) *demotionWatch {
	w := &demotionWatch{}
	w.closed, w.stop = context.WithCancel(context.Background())
	w.connections.Store(hangup.NewGroup())
	dial := dialServer
	if option.DialCtxFn != nil {
		dial = option.DialCtxFn
	}
	option.DialCtxFn = func(ctx context.Context, address string, dialer *net.Dialer, config *tls.Config) (net.Conn, error) {
		return w.connections.Load().Dial(ctx, func(ctx context.Context) (net.Conn, error) { return dial(ctx, address, dialer, config) })
	}
	return w
}

// dialServer is for a URL without TLS: Security.encrypt gives the others their own.
func dialServer(ctx context.Context, address string, dialer *net.Dialer, _ *tls.Config) (net.Conn, error) {
	return dialer.DialContext(ctx, "tcp", address)
}

func (w *demotionWatch) run(client valkey.Client) {
	for ticks := time.Tick(roleInterval); ; {
		select {
		case <-ticks:
		case <-w.closed.Done():
			return
		}
		// Closing the client ends this wait too.
		info, err := client.Do(context.Background(), client.B().Info().Section("replication").Build()).ToString()
		if err != nil {
			continue // Callers meet the same outage, and report it.
		}
		demoted := strings.Contains(info, "role:slave")
		if w.demoted.Store(demoted); demoted {
			w.connections.Swap(hangup.NewGroup()).End(errDemoted)
		}
	}
}
