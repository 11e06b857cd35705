package ingest

import (
	"net"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// listener bounds the open connections. At the bound, a new one takes the
// place of one whose client has long been idle or slow. Turning the new one
// away would let a few thousand slow clients lock out all others.
type listener struct {
	net.Listener
	limit   int
	dropped prometheus.Counter
	// accepted counts connections, and is the clock by which they age.
	accepted atomic.Int64

	mu   sync.Mutex
	open map[*conn]struct{}
}

func newListener(ln net.Listener, limit int, metrics prometheus.Registerer) *listener {
	l := &listener{Listener: ln, limit: limit, open: map[*conn]struct{}{}}
	l.dropped = promauto.With(metrics).NewCounter(prometheus.CounterOpts{
		Name: "capline_ingest_connections_dropped_total", Help: "Connections closed to stay within CAPLINE_MAX_CONNECTIONS.",
	})
	promauto.With(metrics).NewGaugeFunc(prometheus.GaugeOpts{Name: "capline_ingest_connections", Help: "Open connections."}, func() float64 {
		l.mu.Lock()
		defer l.mu.Unlock()
		return float64(len(l.open))
	})
	return l
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		raw, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		c := &conn{Conn: raw, socket: newSocket(raw), listener: l}
		c.waitingSince.Store(l.accepted.Add(1))
		evicted := l.admit(c)
		if evicted != nil {
			l.dropped.Inc()
			_ = evicted.Conn.Close() // Its own goroutine notices, and cleans up.
		}
		if evicted != c {
			return c, nil
		}
	}
}

// admit adds c, and returns the connection that has to go for it, if any. That
// is c itself when the others are all being answered.
func (l *listener) admit(c *conn) (evicted *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.open) >= l.limit {
		// The oldest of a sample is nearly as old as the oldest of all, at a fixed cost.
		sample := 64
		evicted = c
		for other := range l.open {
			if other.waitingSince.Load() < evicted.waitingSince.Load() {
				evicted = other
			}
			if sample--; sample == 0 {
				break
			}
		}
	}
	l.open[c] = struct{}{}
	delete(l.open, evicted)
	return evicted
}
