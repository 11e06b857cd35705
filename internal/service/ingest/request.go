package ingest

import (
	"github.com/valyala/fasthttp"

	"example.com/capline/pkg/pixel"
)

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
			if pixel.IsPrefetch(string(value)) {
				return true
			}
		}
	}
	return false
}
