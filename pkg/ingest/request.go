package ingest

import (
	"bytes"

	"github.com/valyala/fasthttp"
)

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
