package admin

import (
	"net/http"

	"example.com/capline/internal/support/httpserve"
)

// trafficRoute does not wait for Kafka as other routes do: the overview is most wanted when Kafka is away.
func (s *Server) trafficRoute() {
	const pattern = "GET /v1/traffic"
	s.noteMethod(pattern)
	s.mount(pattern, func(w http.ResponseWriter, r *http.Request) error {
		if _, err := parseQuery(r.URL.RawQuery, nil); err != nil {
			return err
		}
		httpserve.WriteJSON(w, http.StatusOK, s.deps.Traffic.Overview())
		return nil
	})
}
