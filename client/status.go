package client

import (
	"context"
	"net/http"

	"github.com/hookline-dev/hookline/wire"
)

// Status describes the running service.
func (c *Client) Status(ctx context.Context) (wire.Status, error) {
	return get[wire.Status](ctx, c, at("/v1/status"))
}

// Pause stops all sending. Events are still accepted, and wait.
func (c *Client) Pause(ctx context.Context) error {
	_, err := call[wire.Paused](ctx, c, http.MethodPost, at("/v1/pause"), nil)
	return err
}

// Resume ends a pause.
func (c *Client) Resume(ctx context.Context) error {
	_, err := call[wire.Paused](ctx, c, http.MethodPost, at("/v1/resume"), nil)
	return err
}
