package admin

func (s *Server) insightRoutes() {}
