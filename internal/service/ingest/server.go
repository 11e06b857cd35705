package ingest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/valyala/fasthttp"
	"go.uber.org/zap"

	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
)

const (
	maxHeaderBytes = 32 << 10
	// maxBodyBytes is the most that a browser's sendBeacon carries. The body is ignored.
	maxBodyBytes = 64 << 10

	// requestTimeout is for sending a request and for taking its answer: a phone on a bad network needs seconds.
	requestTimeout = 10 * time.Second
	// idleTimeout outlasts the 600 s for which Google's load balancers keep a
	// connection, the longest of the common ones. If ingest closed first, the
	// balancer's next request on that connection could be lost.
	idleTimeout = 620 * time.Second
)

// The reasons for a refusal that only HTTP has.
const (
	BadRequest      event.Reason = "bad_request"
	BadMethod       event.Reason = "bad_method"
	RequestTimeout  event.Reason = "request_timeout"
	BodyTooLarge    event.Reason = "body_too_large"
	HeadersTooLarge event.Reason = "headers_too_large"
	Unavailable     event.Reason = "unavailable"
)

var (
	errBadRequest      = &event.Rejection{Reason: BadRequest, Detail: "the request is not valid HTTP/1"}
	errBadMethod       = &event.Rejection{Reason: BadMethod, Detail: "a pixel is a GET or a POST"}
	errRequestTimeout  = &event.Rejection{Reason: RequestTimeout, Detail: fmt.Sprintf("the request did not arrive within %s", requestTimeout)}
	errBodyTooLarge    = &event.Rejection{Reason: BodyTooLarge, Detail: fmt.Sprintf("the body is larger than %d bytes", maxBodyBytes)}
	errHeadersTooLarge = &event.Rejection{Reason: HeadersTooLarge, Detail: fmt.Sprintf("the headers are larger than %d bytes", maxHeaderBytes)}
)

// server answers pixels over HTTP.
type server struct {
	opener  opener
	writer  *writer
	metrics *sourceMetrics
	log     *zap.Logger
}

func (s *server) serve(ctx context.Context, ln net.Listener) error {
	const requestLineOverhead = 1 << 10
	http := &fasthttp.Server{
		Handler:                      s.handle,
		ErrorHandler:                 s.handleUnreadable,
		Logger:                       formatLogger{s.log},
		ReadBufferSize:               pixel.MaxURLLength + maxHeaderBytes + requestLineOverhead,
		MaxRequestBodySize:           maxBodyBytes,
		ReadTimeout:                  requestTimeout,
		WriteTimeout:                 requestTimeout,
		IdleTimeout:                  idleTimeout,
		CloseOnShutdown:              true,
		DisablePreParseMultipartForm: true,
		NoDefaultServerHeader:        true,
		SecureErrorLogMessage:        true,
		LazyRequestTime:              true,
	}
	served := make(chan error, 1)
	go func() { served <- http.Serve(ln) }()
	select {
	case err := <-served:
		return fmt.Errorf("serving pixels: %w", err)
	case <-ctx.Done():
	}
	_ = ln.Close() // Shutdown would miss a listener that Serve has not yet taken.
	<-served       //nolint:errcheck // It can only say that the listener is closed.
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout+ackTimeout)
	defer cancel()
	if err := http.ShutdownWithContext(stopping); errors.Is(err, context.DeadlineExceeded) {
		s.log.Warn("stopped with slow connections still open")
	}
	return nil
}

// formatLogger drops the arguments of fasthttp's messages, which quote requests and so tokens.
type formatLogger struct{ log *zap.Logger }

func (l formatLogger) Printf(format string, _ ...any) { l.log.Debug(format) }

func (s *server) handle(ctx *fasthttp.RequestCtx) {
	// The raw target, because fasthttp's own parsing ends the query at a "#".
	target := string(ctx.Request.Header.RequestURI())
	if !pixel.HasPath(target) {
		ctx.Error("not found: the pixel is at "+pixel.Path+"\n", fasthttp.StatusNotFound)
		return
	}
	c := connOf(ctx)
	c.beginAnswer()
	defer c.endAnswer()
	s.metrics.received.Inc()
	if isNoImpression(&ctx.Request.Header) {
		s.metrics.ignored.Inc()
		replyIgnored(ctx)
		return
	}
	exposure, err := s.count(&ctx.Request.Header, target)
	s.answer(ctx, &exposure, err)
}

// count returns once Kafka has the request's exposure.
func (s *server) count(header *fasthttp.RequestHeader, target string) (event.Exposure, error) {
	values, err := pixel.ParseURL(target)
	switch {
	case err != nil:
		return event.Exposure{}, err
	case len(header.RawHeaders()) > maxHeaderBytes:
		return event.Exposure{}, errHeadersTooLarge
	case !header.IsGet() && !header.IsPost():
		return event.Exposure{}, errBadMethod
	}
	if key := string(header.Peek("Idempotency-Key")); !pixel.Absent(key) {
		values.IdempotencyKey = key
	}
	now := time.Now()
	exposure, err := s.opener.exposure(context.Background(), values, now, now)
	if err != nil {
		return exposure, err
	}
	return exposure, s.writer.write(&exposure, now)
}

func (s *server) answer(ctx *fasthttp.RequestCtx, exposure *event.Exposure, err error) {
	s.metrics.count(exposure, err)
	if err != nil {
		replyRefused(ctx, rejectionOf(err))
		return
	}
	replyGIF(ctx, ResultOf(exposure))
}

// handleUnreadable answers a request that fasthttp could not read to its end.
func (s *server) handleUnreadable(ctx *fasthttp.RequestCtx, err error) {
	c := connOf(ctx)
	_, overflowed := errors.AsType[*fasthttp.ErrSmallBuffer](err)
	switch {
	case overflowed && c.requestLine > pixel.MaxURLLength:
		err = pixel.ErrURLTooLong
	case overflowed:
		err = errHeadersTooLarge
	case errors.Is(err, fasthttp.ErrBodyTooLarge):
		err = errBodyTooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = errRequestTimeout
	default:
		err = errBadRequest
	}
	if c.requestLine == 0 {
		// A browser that connects ahead of need, or a port probe, has sent no pixel.
		replyRefused(ctx, rejectionOf(err))
		return
	}
	c.unread.Store(true)
	s.metrics.received.Inc()
	s.answer(ctx, &event.Exposure{}, err)
}
