package client

import (
	"context"
	"net/http"

	"github.com/hookline-dev/hookline/wire"
)

// PutPolicy creates or replaces a policy. Force allows a change that breaks existing receivers.
func (c *Client) PutPolicy(ctx context.Context, name string, policy wire.Policy, force bool) (wire.Policy, error) {
	return call[wire.Policy](ctx, c, http.MethodPut, at("/v1/policies/%s", name).with(wire.Force{Force: force}), policy)
}

// GetPolicy reads a policy.
func (c *Client) GetPolicy(ctx context.Context, name string) (wire.Policy, error) {
	return get[wire.Policy](ctx, c, at("/v1/policies/%s", name))
}

// ListPolicies reads a page of policies.
func (c *Client) ListPolicies(ctx context.Context, page wire.Page) (wire.List[wire.Policy], error) {
	return get[wire.List[wire.Policy]](ctx, c, at("/v1/policies").with(page))
}

// DeletePolicy deletes a policy that nothing uses.
func (c *Client) DeletePolicy(ctx context.Context, name string) error {
	return remove(ctx, c, at("/v1/policies/%s", name))
}
