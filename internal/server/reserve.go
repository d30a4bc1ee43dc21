package server

import (
	"context"
	"math"

	"github.com/hookline-dev/hookline/internal/disk"
	"github.com/hookline-dev/hookline/internal/store"
)

// diskReserve is what publishing leaves of SQLite's disk, or a quarter of a small one. Recording a delivery and
// removing an event both have to write before they free anything.
const diskReserve = 512 << 20

const unlimited = math.MaxInt64

// room gives the bytes that publishing may still take.
func (s *Server) room(r store.Reader) (int64, error) {
	if s.store.Shared() {
		return unlimited, nil
	}
	measure := s.MeasureDisk
	if measure == nil {
		measure = disk.Measure
	}
	space, err := measure(s.Data)
	if err != nil || space.Total == 0 {
		return unlimited, nil //nolint:nilerr // Some file systems do not say, and then a failed write must.
	}
	slack, err := r.Slack()
	return space.Free + slack - min(diskReserve, space.Total/4), err
}

// watchReserve logs when publishing stops for the disk, and when it goes on.
func (s *Server) watchReserve() {
	wasFull := false
	s.repeat("disk", nil, func(ctx context.Context) (bool, error) {
		room, err := s.room(s.store.Read(ctx))
		switch full := room <= 0; {
		case err != nil || full == wasFull:
			return false, err
		case full:
			s.Log.Error("the disk is down to its reserve, so publishing stops: free some, grow it, or lower a policy's retention", "data", s.Data)
		default:
			s.Log.Info("the disk has room again, and publishing goes on")
		}
		wasFull = !wasFull
		return false, nil
	})
}
