package admin

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"

	"example.com/capline/internal/support/httpserve"
	"example.com/capline/pkg/api"
)

// RevisionHeader carries the catalog's revision that a response was made from,
// or that a change made.
const RevisionHeader = "Capline-Revision"

// kafkaTimeout outlasts the election of a new leader.
const kafkaTimeout = 15 * time.Second

// handle adds a route that answers with one JSON value. The pattern is
// "METHOD /path", and params are the query parameters that it takes.
func handle[T any](s *Server, pattern string, answer func(*request) (T, error), params ...string) {
	s.route(pattern, params, func(r *request) error { return respond(r, answer) })
}

func respond[T any](r *request, answer func(*request) (T, error)) error {
	result, err := answer(r)
	if err == nil {
		httpserve.WriteJSON(r.w, http.StatusOK, result)
	}
	return err
}

// handleAtOnce is handle for a route that does not wait for Kafka. Its requests have no catalog.
func handleAtOnce[T any](s *Server, pattern string, answer func(*request) (T, error)) {
	s.admit(pattern, nil, func(r *request) error { return respond(r, answer) })
}

// route catches up with the catalog before serve sees a request.
func (s *Server) route(pattern string, params []string, serve func(*request) error) {
	s.admit(pattern, params, func(r *request) error {
		ctx, cancel := context.WithTimeout(r.Context(), kafkaTimeout)
		defer cancel()
		snapshot, err := s.deps.Catalog.Sync(ctx)
		if err != nil {
			return &outageError{"nothing was done, because the catalog cannot be read from Kafka", err}
		}
		r.use(snapshot)
		return serve(r)
	})
}

// admit checks the caller's rights and the query before serve sees a request.
func (s *Server) admit(pattern string, params []string, serve func(*request) error) {
	s.noteMethod(pattern)
	s.mount(pattern, func(r *request) (err error) {
		if err := r.caller.checkRoute(pattern); err != nil {
			return err
		}
		if r.query, err = parseQuery(r.URL.RawQuery, params); err != nil {
			return err
		}
		return serve(r)
	})
}

// noteMethod makes a route's path answer 405 to the methods that it lacks.
func (s *Server) noteMethod(pattern string) {
	method, path, _ := strings.Cut(pattern, " ")
	if s.methods[path] == nil {
		s.mount(path, func(r *request) error {
			allowed := strings.Join(s.methods[path], ", ")
			r.w.Header().Set("Allow", allowed)
			return &api.Error{Status: http.StatusMethodNotAllowed, Problem: api.Problem{Message: "this path takes " + allowed}}
		})
	}
	s.methods[path] = append(s.methods[path], method)
}

// Routes lists the API's routes as "METHOD /path", in order.
func (s *Server) Routes() []string {
	var routes []string
	for path, methods := range s.methods {
		for _, method := range methods {
			routes = append(routes, method+" "+path)
		}
	}
	slices.Sort(routes)
	return routes
}

// mount puts a handler behind the token, counts its answers, and writes its errors.
func (s *Server) mount(pattern string, serve func(*request) error) {
	counter := s.requests.MustCurryWith(prometheus.Labels{"route": pattern})
	s.mux.Handle(pattern, promhttp.InstrumentHandlerCounter(counter, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		who := s.identify(r.Header.Get("Authorization"))
		if who == nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			httpserve.WriteJSON(w, http.StatusUnauthorized, api.Problem{Message: "the token is missing or wrong: send your own, or CAPLINE_ADMIN_TOKEN, as `Authorization: Bearer`"})
			return
		}
		if err := serve(&request{Request: r, w: w, caller: who}); err != nil {
			refusal := s.explain(r, err)
			if refusal.Status == http.StatusServiceUnavailable {
				w.Header().Set("Retry-After", "1")
			}
			httpserve.WriteJSON(w, refusal.Status, refusal)
		}
	})))
}

// explain turns an error into an answer, and logs it unless the request was at fault.
func (s *Server) explain(r *http.Request, err error) *api.Error {
	refusal := errorOf(err)
	if refusal.Status >= http.StatusInternalServerError && r.Context().Err() == nil {
		s.log.Error("a request failed", zap.String("route", r.Pattern), zap.Error(err))
	}
	return refusal
}
