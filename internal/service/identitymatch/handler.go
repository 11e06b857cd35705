package identitymatch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"go.uber.org/zap"

	"example.com/capline/internal/support/httpserve"
	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

// maxBodyBytes holds some 30,000 package ids.
const maxBodyBytes = 1 << 20

// result is what became of a request, as the metrics label it.
type result string

const (
	answered     result = "ok"
	invalid      result = "invalid_request"
	unauthorized result = "unauthorized"
	malformed    result = "malformed"
	unavailable  result = "unavailable"
)

// Handler serves POST /identity and GET /health.
func (s *Service) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /identity", func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		s.requests.WithLabelValues(string(s.serveIdentity(w, r))).Inc()
		s.duration.Observe(time.Since(began).Seconds())
	})
	mux.HandleFunc("GET /health", s.serveHealth)
	return mux
}

func (s *Service) serveIdentity(w http.ResponseWriter, r *http.Request) result {
	hasToken := s.tokens.Allow(r.Header.Get("Authorization"))
	var signers []routerKey
	if !hasToken && s.routers != nil {
		signers = s.routers.Value().named(r.Header.Get(KeyIDHeader))
	}
	if !hasToken && len(signers) == 0 {
		return challenge(w)
	}
	request, status, err := readRequest(w, r)
	if err != nil {
		httpserve.WriteJSON(w, status, request.Fail(trustedmatch.InvalidRequest, err.Error()))
		return malformed
	}
	if !hasToken && !verify(request, r.Header.Get(SignatureHeader), signers, s.config.ProviderURL, time.Now()) {
		return challenge(w)
	}

	response, err := s.answer(r.Context(), request)
	switch refusal, refused := errors.AsType[*trustedmatch.Error](err); {
	case refused:
		httpserve.WriteJSON(w, http.StatusOK, refusal) // TMP keeps other statuses for the transport.
		return invalid
	case err != nil:
		s.outages.Do(func() { s.log.Error("cannot answer", zap.Error(err)) })
		w.Header().Set("Retry-After", "1")
		httpserve.WriteJSON(w, http.StatusServiceUnavailable, request.Fail(trustedmatch.ProviderUnavailable, "eligibility cannot be decided now"))
		return unavailable
	}
	httpserve.WriteJSON(w, http.StatusOK, response)
	return answered
}

func challenge(w http.ResponseWriter) result {
	w.Header().Set("WWW-Authenticate", `Bearer realm="identity-match"`)
	http.Error(w, "a valid bearer token or router signature is required", http.StatusUnauthorized)
	return unauthorized
}

// readRequest returns as much of the request as it could read. Its errors quote none of it.
func readRequest(w http.ResponseWriter, r *http.Request) (request *trustedmatch.Request, status int, err error) {
	request = new(trustedmatch.Request)
	var body bytes.Buffer
	body.Grow(int(min(max(r.ContentLength, 0), 64<<10)) + bytes.MinRead)
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxBodyBytes)); err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return request, http.StatusRequestEntityTooLarge, fmt.Errorf("the body is larger than %d bytes", maxBodyBytes)
		}
		return request, http.StatusBadRequest, errors.New("the body did not arrive whole")
	}
	err = json.Unmarshal(body.Bytes(), request)
	switch mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err); {
	case isMistyped && mistyped.Field != "":
		return request, http.StatusBadRequest, fmt.Errorf("%s has the wrong JSON type", mistyped.Field)
	case err != nil:
		return request, http.StatusBadRequest, errors.New("the body is not a JSON object")
	case request.Type != trustedmatch.RequestType:
		return request, http.StatusBadRequest, errors.New("type must be " + trustedmatch.RequestType)
	}
	return request, http.StatusOK, nil
}

// serveHealth reads cap state as a request would, for an identity that nobody has.
func (s *Service) serveHealth(w http.ResponseWriter, r *http.Request) {
	if _, err := s.uncapped(r.Context(), s.catalog.Snapshot(), []identity.Key{{}}, []catalog.Ref{{}}); err != nil {
		httpserve.WriteJSON(w, http.StatusServiceUnavailable, map[string]string{"status": "unavailable"})
		return
	}
	httpserve.WriteJSON(w, http.StatusOK, map[string]string{"status": "ok"})
}
