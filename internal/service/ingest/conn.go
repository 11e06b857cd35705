package ingest

import (
	"bytes"
	"io"
	"math"
	"net"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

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
		const drainTime, drainBytes = time.Second, 16 << 20
		if tcp.CloseWrite() == nil && tcp.SetReadDeadline(time.Now().Add(drainTime)) == nil {
			_, _ = io.CopyN(io.Discard, tcp, drainBytes) // However that ends, it is time to close.
		}
	}
	c.listener.mu.Lock()
	delete(c.listener.open, c)
	c.listener.mu.Unlock()
	return c.Conn.Close()
}

// encodeBlanks turns raw spaces and tabs in a request line's query into plus
// signs, in place. Players fill macros without encoding them, and fasthttp would
// refuse the pixel. No line moves or changes its length, so requests end where they did.
func encodeBlanks(line []byte) {
	start, end := bytes.IndexByte(line, '?'), bytes.LastIndex(line, []byte(" HTTP/1."))
	if start < 0 || end < start {
		return
	}
	query := line[start:end]
	for _, blank := range []byte(" \t") {
		for i := bytes.IndexByte(query, blank); i >= 0 && i < len(query); i++ {
			if query[i] == blank {
				query[i] = '+'
			}
		}
	}
}
