package playlog_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"example.com/capline/internal/ops/playlog"
	"example.com/capline/internal/support/setting"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/tmpx"
)

var (
	signed = playlog.Config{Signatures: pixel.Signatures{Secret: "the secret of these tests"}}
	tag    = "/imp?seller=https%3A%2F%2Fads.example%2F&pkg=pkg-1&sig=" + signed.Signatures.Sign(catalog.Ref{Seller: "https://ads.example/", ID: "pkg-1"})
	// unnamed is a pixel with no id.
	unnamed = tag + "&tmpx=" + token

	localTime, clock = played.Format("02/Jan/2006:15:04:05 -0700"), played.Format("15:04:05")
)

// logFormat writes a request as a server does.
type logFormat struct {
	header string
	line   func(method, target, status string) string
}

func quoted(text string) string { return string(must.Get(json.Marshal(text))) }

var (
	nginxEscapes      = strings.NewReplacer(`"`, `\x22`, `\`, `\x5C`, "ö", `\xC3\xB6`)
	apacheEscapes     = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "ö", `\xc3\xb6`)
	cloudFrontEscapes = strings.NewReplacer("%", "%25", `"`, "%22", `\`, "%5C", "#", "%23", "{", "%7B", "}", "%7D", " ", "%20", "ö", "%C3%B6")
)

func stemAndQuery(target string) (stem, query string) {
	stem, query, _ = strings.Cut(cloudFrontEscapes.Replace(target), "?")
	return stem, cmp.Or(query, "-")
}

var logFormats = map[string]logFormat{
	"nginx": {"", func(method, target, status string) string {
		return `192.0.2.1 - - [` + localTime + `] "` + method + " " + nginxEscapes.Replace(target) + ` HTTP/1.1" ` + status + ` 43 "-" "Mozilla/5.0 (X11; Linux x86_64)"` + "\n"
	}},
	"Apache with virtual hosts": {"", func(method, target, status string) string {
		return `px.example:443 2001:db8::1 - - [` + localTime + `] "` + method + " " + apacheEscapes.Replace(target) + ` HTTP/2.0" ` + status + " -\n"
	}},
	"nginx as JSON": {"", func(method, target, status string) string {
		return `{"time_local":"` + localTime + `","request":` + quoted(method+" "+target+" HTTP/1.1") + `,"status":` + status + "}\n"
	}},
	"nginx as JSON in parts": {"", func(method, target, status string) string {
		path, query, _ := strings.Cut(target, "?")
		return fmt.Sprintf(`{"msec":"%d.000","request_method":%q,"uri":%q,"args":%s,"status":%q}`+"\n", played.Unix(), method, path, quoted(query), status)
	}},
	"a load balancer": {"", func(method, target, status string) string {
		return "h2 " + playedText + " app/px/50dc 192.0.2.1:2817 10.0.0.1:8080 0.000 0.001 0.000 " + status + " " + status + ` 34 366 "` + method +
			" https://px.example:443" + nginxEscapes.Replace(target) + ` HTTP/2.0" "Mozilla/5.0 (X11; Linux x86_64)" TLS_AES_128_GCM_SHA256 TLSv1.3 - "Root=1-58337262" "px.example" "-" 0 ` + playedText + ` "forward" "-" "-"` + "\n"
	}},
	"CloudFront": {"#Version: 1.0\n#Fields: date time x-edge-location c-ip cs-method cs-uri-stem sc-status cs(User-Agent) cs-uri-query x-edge-result-type\n", func(method, target, status string) string {
		stem, query := stemAndQuery(target)
		return strings.Join([]string{playedText[:10], clock, "FRA56-P1", "192.0.2.1", method, stem, status, "Mozilla/5.0%20(X11)", query, "Error\n"}, "\t")
	}},
	"CloudFront as JSON": {"", func(method, target, status string) string {
		stem, query := stemAndQuery(target)
		return fmt.Sprintf(`{"date":%q,"time":%q,"cs-method":%q,"cs-uri-stem":%q,"sc-status":%q,"cs-uri-query":%q}`+"\n", playedText[:10], clock, method, stem, status, query)
	}},
	"a table": {"time,method,url,status\n", func(method, target, status string) string {
		return playedText + "," + method + `,"https://px.example` + strings.ReplaceAll(target, `"`, `""`) + `",` + status + "\n"
	}},
}

var playedText = fill("WHEN")

func TestALoggedURLGivesTheExposureOfTheLivePixel(t *testing.T) {
	live := must.Get(pixel.NewReader(pixel.Config{}, signed.Signatures, keySource{must.Get(tmpx.NewKeySet(key))}))
	for _, more := range []string{
		"&imp_id=a", "&imp_id=0", "&imp_id=4200.0", "&imp_id=1,200", "&imp_id=a%2Bb+c", "&imp_id=a%26b", "&imp_id=Köln", `&imp_id=a"b`, `&imp_id=a\b`, `&x=" 1&imp_id=a`,
		"&#38;imp_id=a", `\u0026imp_id=a`, "&cb=%%CACHEBUSTER%%&imp_id=a#b", "&imp_id={IMPRESSION_ID}&idem=a%2Fb", "&app=My TV&idem=7",
	} {
		want := must.Get(live.Exposure(must.Get(pixel.ParseURL(unnamed+more)), played))
		for name, format := range logFormats {
			got := importText(t, signed, format.header+format.line("GET", unnamed+more, "200"))
			if len(got.exposures) != 1 || fmt.Sprint(got.exposures[0]) != fmt.Sprint(want) {
				t.Errorf("%s, %s: got %+v, want %+v", name, more, got, want)
			}
		}
	}
}

func TestALogCountsWhatIngestWouldAndHasNot(t *testing.T) {
	for name, format := range logFormats {
		lines := []string{
			format.line("GET", "/favicon.ico", "404"), format.line("GET", "/click"+unnamed[4:], "502"),
			format.line("HEAD", unnamed, "502"), format.line("OPTIONS", unnamed, "502"),
			format.line("GET", unnamed+"&cb=1", "200"), format.line("GET", unnamed+"&cb=2", "301"),
			format.line("GET", unnamed+"&cb=3", "502"), format.line("POST", unnamed+"&cb=4", "503"), format.line("GET", "/px"+unnamed, "502"),
			format.line("GET", strings.Replace(unnamed, "pkg-1", "pkg-2", 1), "403"), format.line("GET", tag+"&tmpx={TMPX}", "400"),
		}
		text := format.header + strings.Join(lines, "")
		got := importText(t, signed, text)
		leftOut := map[playlog.Omission]int64{playlog.NotAPixel: 2, playlog.Ignored: 2, playlog.Answered: 1, playlog.Redirected: 1}
		if got.err != nil || len(got.ids()) != 3 || !maps.Equal(got.LeftOut, leftOut) || got.Reasons[pixel.BadSignature] != 1 || got.Reasons[pixel.MissingID] != 1 {
			t.Errorf("%s: got %+v", name, got)
		}
		if overlapping := importText(t, signed, format.header+strings.Join(lines[6:], "")+text); !slices.Equal(overlapping.ids(), got.ids()) {
			t.Errorf("%s: logs that overlap have the ids %v, and one has %v", name, overlapping.ids(), got.ids())
		}
		if got := importText(t, playlog.Config{Signatures: signed.Signatures, WithoutIngest: true}, text); len(got.ids()) != 4 {
			t.Errorf("%s: without ingest, got %+v", name, got)
		}
		if got := importText(t, playlog.Config{}, text); got.Imported > 0 || !strings.Contains(fmt.Sprint(got.err), setting.PixelSecret.String()) {
			t.Errorf("%s: with no secret, got %+v", name, got)
		}
	}
}

func TestWhatElseALogHolds(t *testing.T) {
	line := logFormats["nginx"].line("GET", unnamed, "502")
	failure := `2027/01/31 09:30:00 [error] 29#29: *1 connect() failed, request: "GET ` + unnamed + " HTTP/1.1\"\n"
	balanced := logFormats["a load balancer"].line("GET", unnamed, "200")
	for name, c := range map[string]struct {
		text     string
		imported int
		refused  string
	}{
		"the error log":          {"starting nginx\n" + failure + line + failure + "reloading\n", 1, ""},
		"a collector's prefix":   {line + "[pod/web-1/nginx] " + playedText + " " + line, 1, ""},
		"two clients at once":    {line + strings.Replace(line, "192.0.2.1", "192.0.2.2", 1), 2, ""},
		"a prefetch":             {strings.Replace(line, "\n", ` "prefetch;prerender"`+"\n", 1), 0, ""},
		"a prefetch in JSON":     {`{"time":"WHEN","url":"` + unnamed + `","http_purpose":"","http_sec_purpose":"prefetch"}`, 0, ""},
		"a request that is none": {strings.Replace(line, "GET "+unnamed+" HTTP/1.1", `\x16\x03\x01`, 1) + line, 1, ""},
		"cut lines":              {line + line[:200] + "\n" + line[:len(line)-9], 1, "2:malformed_row 3:malformed_row"},
		"quotes before the time": {strings.Replace(line, "- -", `- ""`, 1), 1, ""},
		"a saved table":          {"time,method,status,url\nWHEN,get,200.0," + unnamed + "\nWHEN,GET,200 OK," + unnamed + "\nWHEN,GET,fine," + unnamed + "\nWHEN,GET.,503," + unnamed + "\n", 0, "4:malformed_row 5:malformed_row"},
		"a fixed response":       {balanced + strings.Replace(balanced, "200 200", "200 -", 1), 1, ""},
		"a query alone":          {"time,url\nWHEN," + unnamed[5:] + "&imp_id=a\nWHEN,px.example" + unnamed + "&imp_id=b\nWHEN,\n", 2, "4:malformed_row"},
		"a page beside a token":  {"time,seller,pkg,token,url\nROW,https://news.example/\n", 0, "2:malformed_row"},
	} {
		if got := importText(t, signed, c.text); got.err != nil || len(got.ids()) != c.imported || got.refused() != c.refused {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func FuzzNoLineOfALogHidesTheNext(f *testing.F) {
	for _, format := range logFormats {
		f.Add(format.line("GET", unnamed+`&imp_id=\"`, "502"))
	}
	importer := must.Get(newImporter(signed, pixel.Config{}))
	line := func(id string) string { return logFormats["nginx"].line("GET", unnamed+"&imp_id="+id, "502") }
	f.Fuzz(func(t *testing.T, text string) {
		got := run(t, importer, strings.NewReader(line("first")+text+"\n"+line("last")))
		if got.err != nil || !slices.Contains(got.ids(), "last") || strings.Contains(fmt.Sprint(got.refusals), token[3:40]) {
			t.Errorf("got %+v", got)
		}
		run(t, importer, strings.NewReader(text)) // Nor does any start of a file crash it.
	})
}

var logLines = flag.Int("log-lines", 1_000_000, "how many lines BenchmarkAccessLog imports")

// BenchmarkAccessLog imports the same impressions, three to a token, from a CSV and from
// each log. The lines are made as they are read, and Kafka is left out.
func BenchmarkAccessLog(b *testing.B) {
	tokens := make([]string, 40_000) // More than a Reader remembers.
	for i := range tokens {
		tokens[i] = seal(played, "US")
	}
	var csvRate float64
	for _, name := range []string{"CSV", "nginx", "a load balancer", "CloudFront"} {
		header, line := fill("HEADER\n"), playedText+",https://ads.example/,pkg-1,TOKEN,play-NUMBER\n"
		if format, isLog := logFormats[name]; isLog {
			header, line = format.header, format.line("GET", tag+"&tmpx=TOKEN&imp_id=play-NUMBER", "502")
		}
		line = strings.NewReplacer("%", "%%", "TOKEN", "%s", "NUMBER", "%d").Replace(line)
		b.Run(name, func(b *testing.B) {
			var heap heapPeak
			began := cpuTime()
			for b.Loop() {
				file, writer := io.Pipe()
				go func() {
					buffered := bufio.NewWriterSize(writer, 64<<10)
					fmt.Fprint(buffered, header)
					for i := range *logLines {
						fmt.Fprintf(buffered, line, tokens[i/3%len(tokens)], i)
					}
					writer.CloseWithError(buffered.Flush())
				}()
				if report, err := must.Get(newImporter(signed, pixel.Config{})).Import(b.Context(), file, &heap, nil); err != nil || report.Imported != int64(*logLines) {
					b.Fatal(report, err)
				}
			}
			rate := float64(b.N**logLines) / (cpuTime() - began).Seconds()
			if name == "CSV" {
				csvRate = rate
			}
			b.ReportMetric(rate, "lines/CPU-s")
			b.ReportMetric(rate/cmp.Or(csvRate, rate), "of-CSV")
			b.ReportMetric(float64(heap.bytes>>20), "MB-live")
		})
	}
}

// cpuTime is what the process has used. Unlike the clock, it gives the same ratio on a busy machine.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	must.Do(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// heapPeak is a Publisher that notes the most memory that was in use.
type heapPeak struct {
	lock  sync.Mutex
	bytes uint64
}

func (h *heapPeak) PublishExposures(context.Context, ...event.Exposure) error {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	h.lock.Lock()
	defer h.lock.Unlock()
	h.bytes = max(h.bytes, sample[0].Value.Uint64())
	return nil
}
