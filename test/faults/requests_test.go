//go:build integration

package faults

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/testing/servers"
)

func TestSlowAndOversizedRequestsCannotStarveIngest(t *testing.T) {
	t.Parallel()
	const limit = 256
	r := start(t, ownLogs(t).Settings(), servers.Settings{"CAPLINE_MAX_CONNECTIONS": fmt.Sprint(limit)})
	begin := func(request string) net.Conn {
		conn, err := net.Dial("tcp", strings.TrimPrefix(r.Ingest.URL, "http://"))
		check(t, err)
		t.Cleanup(func() { conn.Close() })
		check(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		_, _ = conn.Write([]byte(request)) // Ingest may hang up on it at any point.
		return conn
	}
	before, large := r.megabytes(r.Ingest), strings.Repeat("x", 1<<20)

	// Each round brings as many slow clients as ingest has room for, and none of them leaves.
	for range 4 {
		for range limit / 4 {
			begin("")
			begin("GET /imp?")
			begin("GET /imp HTTP/1.1\r\nHost: h\r\nCookie: " + large[:30<<10])
			begin("POST /imp HTTP/1.1\r\nHost: h\r\nContent-Length: 60000\r\n\r\n" + large[:59_999])
		}
		for status, request := range map[int]string{
			http.StatusRequestURITooLong:           "GET /imp?" + large + " HTTP/1.1\r\nHost: h\r\n\r\n",
			http.StatusRequestHeaderFieldsTooLarge: "GET /imp HTTP/1.1\r\nHost: h\r\nCookie: " + large + "\r\n\r\n",
			http.StatusRequestEntityTooLarge:       fmt.Sprintf("POST /imp HTTP/1.1\r\nHost: h\r\nContent-Length: %d\r\n\r\n%s", len(large), large),
		} {
			response, err := http.ReadResponse(bufio.NewReader(begin(request)), nil)
			check(t, err)
			if response.Body.Close(); response.StatusCode != status {
				t.Errorf("an oversized request got %s, not %d", response.Status, status)
			}
		}
		r.flow()
	}
	open, after := r.metric(r.Ingest, "capline_ingest_connections"), r.megabytes(r.Ingest)
	r.measured("after %d slow clients, ingest had %v connections, and %d MB where it had %d MB", 4*limit, open, after, before)
	if open > limit {
		t.Errorf("that is over the limit of %d connections", limit)
	}

	r.verify()
	for id, sent := range r.load.sent {
		if !sent.acknowledged {
			t.Errorf("%s was never acknowledged", id)
		}
	}
}
