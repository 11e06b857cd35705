package ingest

import (
	"bytes"
	"strings"

	"github.com/valyala/fasthttp"

	"example.com/capline/pkg/pixel"
)

// isPixel reports whether a request's target has the pixel's path, whatever
// became of the "?" after it.
func isPixel(target string) bool {
	if !strings.HasPrefix(target, "/") { // A proxy may send the whole URL.
		_, target, _ = strings.Cut(target, "://")
		target = target[max(0, strings.IndexByte(target, '/')):]
	}
	rest, found := strings.CutPrefix(strings.TrimLeft(target, "/"), pixel.Path[1:])
	rest = strings.TrimPrefix(rest, "/")
	return found && (rest == "" || strings.ContainsAny(rest[:1], "?;&#%"))
}

// purposeHeaders are the standard's, and the older ones of Chrome, Firefox and Safari.
var purposeHeaders = [...]string{"Sec-Purpose", "Purpose", "X-Moz", "X-Purpose"}

// isNoImpression reports whether a request was made although nobody saw the
// ad: by a link checker, a CORS preflight, or a browser that loads ahead.
func isNoImpression(header *fasthttp.RequestHeader) bool {
	if header.IsHead() || header.IsOptions() {
		return true
	}
	for _, name := range purposeHeaders {
		for _, value := range header.PeekAll(name) {
			value = bytes.ToLower(value)
			if bytes.Contains(value, []byte("prefetch")) || bytes.Contains(value, []byte("prerender")) || bytes.Contains(value, []byte("preview")) {
				return true
			}
		}
	}
	return false
}
