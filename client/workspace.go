package client

import (
	"context"
	"net/http"

	"github.com/hookline-dev/hookline/wire"
)

// PutWorkspace creates a workspace, or changes the fields given. Force allows a policy that breaks its receivers.
func (c *Client) PutWorkspace(ctx context.Context, id string, fields wire.WorkspaceFields, force bool) (wire.Workspace, error) {
	return call[wire.Workspace](ctx, c, http.MethodPut, at("/v1/workspaces/%s", id).with(wire.Force{Force: force}), fields)
}

// GetWorkspace reads a workspace.
func (c *Client) GetWorkspace(ctx context.Context, id string) (wire.Workspace, error) {
	return get[wire.Workspace](ctx, c, at("/v1/workspaces/%s", id))
}

// ListWorkspaces reads a page of workspaces.
func (c *Client) ListWorkspaces(ctx context.Context, query wire.WorkspaceQuery) (wire.List[wire.Workspace], error) {
	return get[wire.List[wire.Workspace]](ctx, c, at("/v1/workspaces").with(query))
}

// DeleteWorkspace deletes a workspace and all that it holds.
func (c *Client) DeleteWorkspace(ctx context.Context, id string) error {
	return remove(ctx, c, at("/v1/workspaces/%s", id))
}

// PutMember adds a member, or changes the fields given.
func (c *Client) PutMember(ctx context.Context, workspace, userID string, fields wire.MemberFields) (wire.Member, error) {
	return call[wire.Member](ctx, c, http.MethodPut, at("/v1/workspaces/%s/members/%s", workspace, userID), fields)
}

// GetMember reads a member.
func (c *Client) GetMember(ctx context.Context, workspace, userID string) (wire.Member, error) {
	return get[wire.Member](ctx, c, at("/v1/workspaces/%s/members/%s", workspace, userID))
}

// ListMembers reads a page of members.
func (c *Client) ListMembers(ctx context.Context, workspace string, page wire.Page) (wire.List[wire.Member], error) {
	return get[wire.List[wire.Member]](ctx, c, at("/v1/workspaces/%s/members", workspace).with(page))
}

// DeleteMember removes a member, and ends their keys, portal sessions and endpoints.
func (c *Client) DeleteMember(ctx context.Context, workspace, userID string) error {
	return remove(ctx, c, at("/v1/workspaces/%s/members/%s", workspace, userID))
}

// CreateKey makes a workspace key. Its secret is never shown again.
func (c *Client) CreateKey(ctx context.Context, workspace string, key wire.NewKey) (wire.KeyWithSecret, error) {
	return call[wire.KeyWithSecret](ctx, c, http.MethodPost, at("/v1/workspaces/%s/keys", workspace), key)
}

// ListKeys reads a page of keys.
func (c *Client) ListKeys(ctx context.Context, workspace string, page wire.Page) (wire.List[wire.Key], error) {
	return get[wire.List[wire.Key]](ctx, c, at("/v1/workspaces/%s/keys", workspace).with(page))
}

// DeleteKey revokes a key.
func (c *Client) DeleteKey(ctx context.Context, workspace, keyID string) error {
	return remove(ctx, c, at("/v1/workspaces/%s/keys/%s", workspace, keyID))
}

// CreatePortalLink makes a link into the portal. The token after its # also works as a key.
func (c *Client) CreatePortalLink(ctx context.Context, workspace string, link wire.NewPortalLink) (wire.PortalLink, error) {
	return call[wire.PortalLink](ctx, c, http.MethodPost, at("/v1/workspaces/%s/portal-links", workspace), link)
}

// DeletePortalLinks ends all of a workspace's links and portal sessions.
func (c *Client) DeletePortalLinks(ctx context.Context, workspace string) error {
	return remove(ctx, c, at("/v1/workspaces/%s/portal-links", workspace))
}
