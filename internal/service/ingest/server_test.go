package ingest_test

import (
	"bufio"
	"fmt"
	"image/gif"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/capline/internal/service/ingest"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/seller"
	"example.com/capline/pkg/stream"
	"example.com/capline/pkg/tmpx"
)

func TestAcceptedPixelIsOnTheTopicAndGetsATransparentGIF(t *testing.T) {
	t.Parallel()
	e, before := start(t, ingest.Config{}), time.Now().UnixMilli()
	r := e.get(tag + "&imp_id=i-1&tmpx=" + token)
	if r.String() != "200 accepted" || r.Header.Get("Cache-Control") != "no-store" || r.Header.Get("Content-Type") != "image/gif" {
		t.Fatalf("got %v, %v", r, r.Header)
	}
	image := must.Get(gif.Decode(strings.NewReader(r.body)))
	if _, _, _, alpha := image.At(0, 0).RGBA(); image.Bounds().Dx() != 1 || image.Bounds().Dy() != 1 || alpha != 0 {
		t.Errorf("the image is %v with alpha %d", image.Bounds(), alpha)
	}
	keys, got := identity.NewResolver().Keys(rampID), e.exposures()[0]
	if got.ID != "i-1" || got.Package != pkg || got.At < before || got.Country != "US" || got.Nonce == "" || !slices.Equal(got.Identities, keys) {
		t.Errorf("the exposure is %+v", got)
	}
	if key := string(e.records(stream.Exposures)[0].Key); key != keys[0].String() {
		t.Errorf("its key is %s", key)
	}
}

type request struct{ method, target, header, body, want string }

// requests has every kind of answer but the 408 and the 503.
func requests() []request {
	good, x := tag+"&tmpx="+token, func(n int) string { return strings.Repeat("x", n) }
	longest := good + "&x=" + x(16<<10-len(good)-3)
	return []request{
		{"GET", good, "", "", "200 accepted"},
		{"POST", good, "Content-Type: text/plain", x(64 << 10), "200 accepted"},
		{"GET", "http://px" + good, "", "", "200 accepted"},
		{"GET", tag + "&cb=##RANDOM##&tmpx=" + token, "", "", "200 accepted"},
		{"GET", strings.NewReplacer("?", ";", "&", ";").Replace(good), "", "", "200 accepted"},
		{"GET", tag + " &app=My TV App&tmpx=\t" + token + " ", "", "", "200 accepted"},
		{"GET", longest, "Cookie: " + x(32<<10-100), "", "200 accepted"},
		{"GET", good, "Purpose: billing", "", "200 accepted"},
		{"GET", tag + "&imp_id=1&tmpx={TMPX}", "", "", "200 context_only"},
		{"HEAD", good, "", "", "200 ignored"},
		{"OPTIONS", good, "Access-Control-Request-Headers: idempotency-key", "", "200 ignored"},
		{"GET", good, "Sec-Purpose: prefetch;prerender", "", "200 ignored"},
		{"GET", good, "purpose: Prefetch", "", "200 ignored"},
		{"GET", good, "X-moz: prefetch", "", "200 ignored"},
		{"GET", good, "X-Purpose: preview", "", "200 ignored"},
		{"GET", tag + "&tmpx=zz" + token[2:], "", "", "400 unknown_kid"},
		{"GET", good + "\x00", "", "", "400 bad_request"},
		{"GET", strings.Replace(good, "pkg-1", "pkg-2", 1), "", "", "403 bad_signature"},
		{"GET", strings.Replace(good, "sig=", "x=", 1), "", "", "403 missing_signature"},
		{"PUT", good, "", "", "405 bad_method"},
		{"POST", good, "", x(4 << 20), "413 body_too_large"},
		{"GET", longest + "x", "", "", "414 url_too_long"},
		{"GET", longest + x(1<<20), "", "", "414 url_too_long"},
		{"GET", good, "Cookie: " + x(32<<10), "", "431 headers_too_large"},
		{"GET", good, "Cookie: " + x(1<<20), "", "431 headers_too_large"},
	}
}

func TestEachRequestGetsItsAnswerAndTheBooksBalance(t *testing.T) {
	t.Parallel()
	e, results := start(t, ingest.Config{}), map[string]int{}
	for _, c := range requests() {
		r := e.send(c.method, c.target, c.header, c.body)
		if r.String() != c.want || r.StatusCode != http.StatusOK && strings.Count(r.body, "\n") != 1 {
			t.Errorf("%s %.60s %.30s: got %v %q, want %s", c.method, c.target, c.header, r, r.body, c.want)
		}
		status, result, _ := strings.Cut(c.want, " ")
		if status != "200" {
			result = "refused"
		}
		results[result]++
	}
	if r := e.get("/impressions"); r.StatusCode != http.StatusNotFound {
		t.Errorf("another path: %v", r)
	}

	for result, want := range results {
		if got := e.total("pixels_total", result); got != want {
			t.Errorf("%d %s, want %d", got, result, want)
		}
	}
	if received := e.total("received_total"); received != len(requests()) || received != e.total("pixels_total") {
		t.Errorf("%d received, and %d have a result", received, e.total("pixels_total"))
	}
	if e.total("refusals_total") != results["refused"] || e.total("refusals_total", "bad_signature", string(pkg.Seller)) != 1 {
		t.Error("the refusals do not add up by reason and seller")
	}
	if got := e.distinctIDs(); got != results["accepted"]+results["context_only"] {
		t.Errorf("%d exposures", got)
	}
	for _, line := range e.logs.All() {
		if text := fmt.Sprint(line.Message, line.ContextMap()); strings.Contains(text, token[3:20]) {
			t.Errorf("a token was logged: %s", text)
		}
	}
}

func TestIdempotencyKeyHeaderMakesARetryOneImpression(t *testing.T) {
	t.Parallel()
	e := start(t, ingest.Config{})
	e.send("GET", tag+"&tmpx="+token, "Idempotency-Key: k", "")
	e.send("GET", tag+"&idem=other&tmpx="+token, "idempotency-key: k", "")
	e.send("GET", tag+"&idem=k&tmpx="+token, "Idempotency-Key: undefined", "")
	if len(e.exposures()) != 3 || e.distinctIDs() != 1 {
		t.Errorf("got %+v", e.exposures())
	}
}

func TestSellerLabelsAreBoundedAndStrangersGetNone(t *testing.T) {
	t.Parallel()
	e := start(t, ingest.Config{})
	for i := range 250 {
		e.get(fmt.Sprintf("/imp?seller=stranger-%d.example&pkg=p&sig=wrong", i))
		e.get(tagFor(catalog.Ref{Seller: seller.URL(fmt.Sprintf("https://s%d.example/", i)), ID: "p"}))
	}
	if total, series := e.sum("capline_ingest_refusals_total", "bad_signature"); total != 250 || series != 1 {
		t.Errorf("strangers: %d refusals in %d series", total, series)
	}
	if total, series := e.sum("capline_ingest_refusals_total", "missing_imp_id"); total != 250 || series != 201 {
		t.Errorf("sellers: %d refusals in %d series", total, series)
	}
}

// holdProduces keeps the broker from answering produce requests until release is called.
func (e *edge) holdProduces() (held *atomic.Bool, release func()) {
	held, released := new(atomic.Bool), make(chan struct{})
	e.broker.ControlKey(int16(kmsg.Produce), func(kmsg.Request) (kmsg.Response, error, bool) {
		held.Store(true)
		e.broker.SleepControl(func() { <-released })
		return nil, nil, false
	})
	return held, func() { close(released) }
}

func TestPixelGets503WhileKafkaIsSilentAnd200AfterIt(t *testing.T) {
	t.Parallel()
	e := start(t, ingest.Config{})
	_, release := e.holdProduces()
	var clients sync.WaitGroup
	for range 20 {
		clients.Go(func() {
			if r := e.get(tag + "&tmpx=" + token); r.String() != "503 unavailable" || r.Header.Get("Retry-After") == "" {
				t.Errorf("got %v, %v", r, r.Header)
			}
		})
	}
	clients.Wait()
	release()
	await(t, "a pixel is accepted", func() bool { return e.get(tag+"&tmpx="+token).String() == "200 accepted" })
	if e.total("refusals_total", "unavailable") < 20 || e.total("received_total") != e.total("pixels_total") {
		t.Error("the books miss the outage")
	}
}

func TestStopAnswersThePixelThatIsWaitingForKafka(t *testing.T) {
	t.Parallel()
	e := start(t, ingest.Config{})
	held, release := e.holdProduces()
	answer := make(chan reply)
	go func() { answer <- e.get(tag + "&tmpx=" + token) }()
	await(t, "the pixel is at the broker", held.Load)
	go e.stop()
	await(t, "ingest takes no new connection", func() bool {
		conn, err := net.Dial("tcp", e.address)
		return err != nil || conn.Close() != nil
	})
	release()
	if r := <-answer; r.String() != "200 accepted" || len(e.exposures()) != 1 {
		t.Errorf("got %v", r)
	}
}

func TestSlowClientsCannotLockOthersOut(t *testing.T) {
	t.Parallel()
	e := start(t, ingest.Config{MaxConnections: 10})
	for range 100 {
		conn := must.Get(net.Dial("tcp", e.address))
		defer conn.Close()
		must.Get(io.WriteString(conn, "GET /imp?seller="))
	}
	if r := e.get(tag + "&tmpx=" + token); r.String() != "200 accepted" {
		t.Errorf("got %v", r)
	}
	if open, dropped := e.total("connections"), e.total("connections_dropped_total"); open > 10 || dropped != 91 {
		t.Errorf("%d connections are open, and %d were dropped", open, dropped)
	}
}

func TestNewKeyInTheFileIsUsedWithoutARestart(t *testing.T) {
	t.Parallel()
	e, next := start(t, ingest.Config{}), must.Get(tmpx.GenerateKey("k2", time.Now()))
	check(t, must.Get(tmpx.NewKeySet(key, next)).WriteFile(e.keyFile))
	await(t, "the new key works", func() bool { return e.get(tag+"&tmpx="+seal(next)).String() == "200 accepted" })
	if r := e.get(tag + "&tmpx=" + token); r.String() != "200 accepted" {
		t.Errorf("the old key: %v", r)
	}
}

// The times include the clients and the broker, which share the process.
func BenchmarkPixelOverHTTP(b *testing.B) {
	const connections = 256
	for _, perToken := range []int{1, 4} {
		b.Run(fmt.Sprint(perToken, " to a token"), func(b *testing.B) {
			e, tokens := start(b, ingest.Config{}), make([]string, b.N/perToken+1)
			for i := range tokens {
				tokens[i] = seal(key)
			}
			b.ResetTimer()
			var clients sync.WaitGroup
			for first := range connections {
				clients.Go(func() {
					conn := must.Get(net.Dial("tcp", e.address))
					defer conn.Close()
					replies := bufio.NewReader(conn)
					for i := first; i < b.N; i += connections {
						must.Get(fmt.Fprintf(conn, "GET %s&imp_id=i%d&tmpx=%s HTTP/1.1\r\nHost: px\r\n\r\n", tag, i, tokens[i%len(tokens)]))
						if response, err := http.ReadResponse(replies, nil); err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
							b.Errorf("got %v, %v", response, err)
							return
						}
					}
				})
			}
			clients.Wait()
		})
	}
}
