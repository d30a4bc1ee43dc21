package server

import "github.com/hookline-dev/hookline/internal/api"

func (s *Server) addPages(*api.API, []byte) {}
