package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// startProfile records the server's CPU profile until finish is called, which writes it to path.
// The server wants a duration first and a run's is not known, so this takes short profiles and merges them.
func (s *sender) startProfile(ctx context.Context, path string) (finish func() error) {
	var (
		group    errgroup.Group
		finished atomic.Bool
		parts    []string
	)
	group.Go(func() error {
		for len(parts) == 0 || !finished.Load() {
			part := filepath.Join(s.dir, fmt.Sprintf("%d.prof", len(parts)))
			if err := download(ctx, s.debugURL+"/debug/pprof/profile?seconds=2", part); err != nil {
				return err
			}
			parts = append(parts, part)
		}
		return nil
	})
	return func() error {
		finished.Store(true)
		if err := group.Wait(); err != nil {
			return fmt.Errorf("profile: %w", err)
		}
		return runGo(ctx, append([]string{"tool", "pprof", "-proto", "-output", path}, parts...)...)
	}
}

func download(ctx context.Context, url, path string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", url, resp.Status)
	}
	content, err := io.ReadAll(resp.Body)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}
