//go:build integration

package ingest_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"example.com/capline/internal/service/ingest"
	"example.com/capline/internal/testing/servers"
)

func TestAScriptOnAnotherOriginCountsOnceAndSeesItSucceed(t *testing.T) {
	e := start(t, ingest.Config{})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/sandboxed" { // As an ad's frame is: its origin is "null".
			w.Header().Set("Content-Security-Policy", "sandbox allow-scripts")
		}
		fmt.Fprint(w, "<!doctype html><title>A publisher</title>")
	}))
	defer site.Close()

	// CI runs as root, where the sandbox cannot start. The browser can reach only loopback.
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(servers.Tool(t, "chromium")), chromedp.NoSandbox,
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	defer closeBrowser()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()

	fetch := func(options string) string {
		return `fetch(url, ` + options + `).then(r => r.status + " " + r.headers.get("Capline-Result"), String)`
	}
	sent := 0
	for _, page := range []string{"/", "/sandboxed"} {
		check(t, chromedp.Do(ctx, chromedp.Navigate(site.URL+page)))
		for _, c := range []struct{ script, want string }{
			{`String(navigator.sendBeacon(url, new Blob(["{}"], {type: "application/json"})))`, "true"},
			{`String(navigator.sendBeacon(url))`, "true"},
			{fetch(`{}`), "200 accepted"},
			{fetch(`{credentials: "include"}`), "200 accepted"},
			{fetch(`{headers: {traceparent: "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01", Authorization: "none"}}`), "200 accepted"},
			{fetch(`{method: "POST", credentials: "include", keepalive: true, body: "{}", headers: {"Content-Type": "application/json", "X-Player": "7"}}`), "200 accepted"},
			{`(url = url.replace("sig=", "sig=x"), ` + fetch(`{credentials: "include", headers: {"X-Player": "7"}}`) + `)`, "403 bad_signature"},
		} {
			// With no id, a pixel that is sent twice counts twice.
			script := fmt.Sprintf("(url => %s)(%q)", c.script, fmt.Sprintf("http://%s%s&tmpx=%s&cb=%d", e.address, tag, token, sent))
			if got, err := chromedp.Run(ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise)); err != nil || got != c.want {
				t.Fatalf("on %s, %s gave %q (%v), want %q", page, c.script, got, err, c.want)
			}
			if c.want != "403 bad_signature" {
				sent++
			}
			await(t, c.script+" has counted", func() bool { return e.distinctIDs() >= sent })
		}
	}
	if got := e.distinctIDs(); got != sent {
		t.Errorf("%d pixels counted %d times", sent, got)
	}
}
