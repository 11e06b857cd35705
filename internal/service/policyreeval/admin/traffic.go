package admin

import "net/http"

// trafficRoute does not wait for Kafka as other routes do: the overview is most wanted when Kafka is away.
func (s *Server) trafficRoute() {
	const pattern = "GET /v1/traffic"
	s.noteMethod(pattern)
	s.mount(pattern, func(w http.ResponseWriter, r *http.Request) error {
		if _, err := parseQuery(r.URL.RawQuery, nil); err != nil {
			return err
		}
		writeJSON(w, http.StatusOK, s.deps.Traffic.Overview())
		return nil
	})
}
