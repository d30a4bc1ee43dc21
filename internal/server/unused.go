package server

import "context"

// Unused reports whether the operator has yet to make a workspace. A new database would not tell that: a first start
// that fails, say on a busy port, has already made one.
func (s *Server) Unused(ctx context.Context) bool {
	workspaces, err := s.store.Read(ctx).Workspaces("", 2)
	return err == nil && len(workspaces) == 1 // _operator
}
