package ingest

import (
	"bytes"
	"io"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/valyala/fasthttp"
)

// listener bounds the open connections. At the bound, a new one takes the
// place of one that has long been waiting for its client. Turning the new one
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
		surplus := l.admit(c)
		if surplus != nil {
			l.dropped.Inc()
			_ = surplus.Conn.Close() // Its own goroutine notices, and cleans up.
		}
		if surplus != c {
			return c, nil
		}
	}
}

// admit adds c, and returns the connection that has to go for it, if any. That
// is c itself when the others are all being answered.
func (l *listener) admit(c *conn) (surplus *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.open) >= l.limit {
		// The oldest of a sample is nearly as old as the oldest of all, at a fixed cost.
		sample := 64
		surplus = c
		for other := range l.open {
			if other.waitingSince.Load() < surplus.waitingSince.Load() {
				surplus = other
			}
			if sample--; sample == 0 {
				break
			}
		}
	}
	l.open[c] = struct{}{}
	delete(l.open, surplus)
	return surplus
}

// conn is a client's connection, with what fasthttp does not tell about it.
type conn struct {
	net.Conn
	socket       io.ReadWriter
	listener     *listener
	waitingSince atomic.Int64
	// unread says that the client may still be sending a request that was refused.
	unread atomic.Bool

	// requestLine is how much of the present request's first line has arrived.
	// It tells a long URL from long headers when the two overflow their buffer.
	requestLine      int
	requestLineEnded bool
}

func connOf(ctx *fasthttp.RequestCtx) *conn { return ctx.Conn().(*conn) }

func (c *conn) beginAnswer() { c.waitingSince.Store(math.MaxInt64) }
func (c *conn) endAnswer()   { c.waitingSince.Store(c.listener.accepted.Load()) }

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.socket.Read(p)
	if !c.requestLineEnded {
		var line []byte
		line, _, c.requestLineEnded = bytes.Cut(p[:n], []byte("\n"))
		if c.requestLine == 0 && c.requestLineEnded {
			encodeBlanks(line)
		}
		c.requestLine += len(line)
	}
	return n, err
}

func (c *conn) Write(p []byte) (int, error) {
	c.requestLine, c.requestLineEnded = 0, false
	return c.socket.Write(p)
}

func (c *conn) Close() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok && c.unread.Swap(false) {
		// Closing with unread input resets the connection, and the client would lose its answer.
		const patience, most = time.Second, 16 << 20
		if tcp.CloseWrite() == nil && tcp.SetReadDeadline(time.Now().Add(patience)) == nil {
			_, _ = io.CopyN(io.Discard, tcp, most) // However that ends, it is time to close.
		}
	}
	c.listener.mu.Lock()
	delete(c.listener.open, c)
	c.listener.mu.Unlock()
	return c.Conn.Close()
}
