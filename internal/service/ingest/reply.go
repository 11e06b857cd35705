package ingest

import (
	"errors"

	"github.com/valyala/fasthttp"

	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
)

// ResultHeader carries a Result, or the reason for a refusal.
const ResultHeader = "Capline-Result"

// Result is what became of a pixel.
type Result string

// The results. Each pixel has exactly one.
const (
	Accepted    Result = "accepted"
	ContextOnly Result = "context_only"
	Ignored     Result = "ignored"
	Refused     Result = "refused"
)

// ResultOf says what an exposure that was published counts as.
func ResultOf(e *event.Exposure) Result {
	if len(e.Identities) == 0 {
		return ContextOnly
	}
	return Accepted
}

// StatusOf gives the HTTP status of a refusal.
func StatusOf(reason event.Reason) int {
	switch reason {
	case pixel.MissingSignature, pixel.BadSignature:
		return fasthttp.StatusForbidden
	case BadMethod:
		return fasthttp.StatusMethodNotAllowed
	case RequestTimeout:
		return fasthttp.StatusRequestTimeout
	case BodyTooLarge:
		return fasthttp.StatusRequestEntityTooLarge
	case pixel.URLTooLong:
		return fasthttp.StatusRequestURITooLong
	case HeadersTooLarge:
		return fasthttp.StatusRequestHeaderFieldsTooLarge
	case Unavailable:
		return fasthttp.StatusServiceUnavailable
	default:
		return fasthttp.StatusBadRequest
	}
}

var errUnavailable = &event.Rejection{Reason: Unavailable, Detail: "Kafka has not acknowledged the impression: try again"}

// rejectionOf says why a pixel did not count. An error that is not the pixel's fault is an outage.
func rejectionOf(err error) *event.Rejection {
	if rejection, ok := errors.AsType[*event.Rejection](err); ok {
		return rejection
	}
	return errUnavailable
}

// gif is one transparent pixel.
var gif = []byte("GIF89a" +
	"\x01\x00\x01\x00\x80\x00\x00" + // 1 by 1, with a table of two colours
	"\xff\xff\xff\x00\x00\x00" +
	"\x21\xf9\x04\x01\x00\x00\x00\x00" + // the first colour is transparent
	"\x2c\x00\x00\x00\x00\x01\x00\x01\x00\x00" +
	"\x02\x02\x44\x01\x00" +
	"\x3b")

func setHeaders(ctx *fasthttp.RequestCtx, result string) {
	header := &ctx.Response.Header
	header.Add(ResultHeader, result)
	header.Add("Cache-Control", "no-store")
	// For pages that isolate themselves.
	header.Add("Cross-Origin-Resource-Policy", "cross-origin")
	origin := ctx.Request.Header.Peek("Origin")
	if len(origin) == 0 {
		header.Add("Access-Control-Allow-Origin", "*")
		return
	}
	// A browser takes no "*" for a request with credentials, as every sendBeacon is. Any
	// origin may read the answer: ingest reads no cookie, so the answer tells nothing about the user.
	header.AddBytesV("Access-Control-Allow-Origin", origin)
	header.Add("Access-Control-Allow-Credentials", "true")
	header.Add("Access-Control-Expose-Headers", ResultHeader+", Retry-After")
	header.Add("Vary", "Origin")
}

func replyGIF(ctx *fasthttp.RequestCtx, result Result) {
	setHeaders(ctx, string(result))
	ctx.SetContentType("image/gif")
	ctx.Response.SetBodyRaw(gif)
}

func replyIgnored(ctx *fasthttp.RequestCtx) {
	replyGIF(ctx, Ignored)
	if ctx.IsOptions() {
		ctx.Response.Header.AddBytesV("Access-Control-Allow-Headers", ctx.Request.Header.Peek("Access-Control-Request-Headers"))
		ctx.Response.Header.Add("Access-Control-Max-Age", "86400")
	}
}

func replyRefused(ctx *fasthttp.RequestCtx, rejection *event.Rejection) {
	ctx.Error(rejection.Detail+"\n", StatusOf(rejection.Reason))
	header := &ctx.Response.Header
	setHeaders(ctx, string(rejection.Reason))
	header.Add("X-Content-Type-Options", "nosniff")
	switch rejection.Reason {
	case Unavailable:
		header.Add("Retry-After", "1")
	case BadMethod:
		header.Add("Allow", "GET, POST, HEAD, OPTIONS")
	default:
	}
}
