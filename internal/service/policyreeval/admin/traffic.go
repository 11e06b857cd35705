package admin

import "example.com/capline/pkg/api"

// trafficRoute does not wait for Kafka as other routes do: the overview is most wanted when Kafka is away.
func (s *Server) trafficRoute() {
	handleAtOnce(s, "GET /v1/traffic", func(*request) (api.Overview, error) { return s.deps.Traffic.Overview(), nil })
}
