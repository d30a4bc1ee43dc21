package api

import (
	"cmp"
	"context"

	"github.com/hookline-dev/hookline/wire"
)

func forAdmin(pattern, id, summary string) Operation {
	return Operation{Pattern: pattern, ID: id, Summary: summary, Access: ForAdmin}
}

func (op Operation) forLinks() Operation {
	op.Access = ForLinks
	return op
}

// AddStatus adds the route that describes the running service.
func (a *API) AddStatus(status func(context.Context) (wire.Status, error)) {
	Add(a, forAdmin("GET /v1/status", "getStatus", "See the nodes, the backlog and the storage"),
		func(ctx context.Context, _ *Request, _ None, _ None) (wire.Status, error) { return status(ctx) })
}

func (a *API) addOperatorRoutes() {
	m := a.Manage
	Add(a, forAdmin("GET /v1/workspaces", "listWorkspaces", "List workspaces"),
		func(ctx context.Context, _ *Request, q wire.WorkspaceQuery, _ None) (wire.List[wire.Workspace], error) {
			return m.Workspaces(ctx, q)
		})
	Add(a, forAdmin("PUT /v1/workspaces/{id}", "putWorkspace", "Create a workspace, or change the fields given"),
		func(ctx context.Context, r *Request, q wire.Force, in wire.WorkspaceFields) (wire.Workspace, error) {
			return m.PutWorkspace(ctx, r.ID(), in, q.Force)
		})
	Add(a, forAdmin("GET /v1/workspaces/{id}", "getWorkspace", "Get a workspace"),
		func(ctx context.Context, r *Request, _ None, _ None) (wire.Workspace, error) {
			return m.Workspace(ctx, r.ID())
		})
	Add(a, forAdmin("DELETE /v1/workspaces/{id}", "deleteWorkspace", "Delete a workspace and all that is in it"),
		func(ctx context.Context, r *Request, _ None, _ None) (wire.Deleted, error) {
			return m.DeleteWorkspace(ctx, r.ID())
		})

	Add(a, forAdmin("GET /v1/workspaces/{id}/members", "listMembers", "List members"),
		func(ctx context.Context, r *Request, q wire.Page, _ None) (wire.List[wire.Member], error) {
			return m.Members(ctx, r.ID(), q)
		})
	Add(a, forAdmin("PUT /v1/workspaces/{id}/members/{userId}", "putMember", "Add a member, or change the fields given"),
		func(ctx context.Context, r *Request, _ None, in wire.MemberFields) (wire.Member, error) {
			return m.PutMember(ctx, r.ID(), r.PathValue("userId"), in)
		})
	Add(a, forAdmin("GET /v1/workspaces/{id}/members/{userId}", "getMember", "Get a member"),
		func(ctx context.Context, r *Request, _ None, _ None) (wire.Member, error) {
			return m.Member(ctx, r.ID(), r.PathValue("userId"))
		})
	Add(a, forAdmin("DELETE /v1/workspaces/{id}/members/{userId}", "deleteMember", "Remove a member, with their endpoints, keys and sessions"),
		func(ctx context.Context, r *Request, _ None, _ None) (wire.Deleted, error) {
			return m.DeleteMember(ctx, r.ID(), r.PathValue("userId"))
		})

	Add(a, forAdmin("POST /v1/workspaces/{id}/keys", "createKey", "Make a workspace key"),
		func(ctx context.Context, r *Request, _ None, in wire.NewKey) (wire.KeyWithSecret, error) {
			return m.CreateKey(ctx, r.ID(), in)
		})
	Add(a, forAdmin("GET /v1/workspaces/{id}/keys", "listKeys", "List keys"),
		func(ctx context.Context, r *Request, q wire.Page, _ None) (wire.List[wire.Key], error) {
			return m.Keys(ctx, r.ID(), q)
		})
	Add(a, forAdmin("DELETE /v1/workspaces/{id}/keys/{keyId}", "deleteKey", "Revoke a key"),
		func(ctx context.Context, r *Request, _ None, _ None) (wire.Deleted, error) {
			return m.DeleteKey(ctx, r.ID(), r.PathValue("keyId"))
		})
	Add(a, forAdmin("POST /v1/workspaces/{id}/portal-links", "createPortalLink", "Make a link into the portal").forLinks(),
		func(ctx context.Context, r *Request, _ None, in wire.NewPortalLink) (wire.PortalLink, error) {
			return m.CreatePortalLink(ctx, r.Call, in)
		})
	Add(a, forAdmin("DELETE /v1/workspaces/{id}/portal-links", "deletePortalLinks", "End all portal links and sessions"),
		func(ctx context.Context, r *Request, _ None, _ None) (wire.Deleted, error) {
			return m.DeletePortalLinks(ctx, r.ID())
		})

	Add(a, forAdmin("GET /v1/policies", "listPolicies", "List policies"),
		func(ctx context.Context, _ *Request, q wire.Page, _ None) (wire.List[wire.Policy], error) {
			return m.Policies(ctx, q)
		})
	Add(a, forAdmin("PUT /v1/policies/{name}", "putPolicy", "Create or replace a policy"),
		func(ctx context.Context, r *Request, q wire.Force, in wire.Policy) (wire.Policy, error) {
			return m.PutPolicy(ctx, r.PathValue("name"), in, q.Force)
		})
	Add(a, forAdmin("GET /v1/policies/{name}", "getPolicy", "Get a policy"),
		func(ctx context.Context, r *Request, _ None, _ None) (wire.Policy, error) {
			return m.Policy(ctx, r.PathValue("name"))
		})
	Add(a, forAdmin("DELETE /v1/policies/{name}", "deletePolicy", "Delete a policy that nothing uses"),
		func(ctx context.Context, r *Request, _ None, _ None) (wire.Deleted, error) {
			return m.DeletePolicy(ctx, r.PathValue("name"))
		})

	Add(a, forAdmin("DELETE /v1/events/{id}", "eraseEvent", "Cancel an event and erase its payload"),
		func(ctx context.Context, r *Request, _ None, _ None) (wire.Deleted, error) {
			return m.EraseEvent(ctx, r.Header.Get(wire.HeaderWorkspace), r.ID())
		})
	Add(a, forAdmin("POST /v1/events/cancel", "cancelEvents", "Cancel the events of a period").accepted(),
		func(ctx context.Context, r *Request, _ None, in wire.CancelEvents) (wire.CancellationAnswer, error) {
			in.Workspace = cmp.Or(in.Workspace, r.Header.Get(wire.HeaderWorkspace))
			return m.CancelEvents(ctx, in)
		})
	Add(a, forAdmin("GET /v1/cancellations/{id}", "getCancellation", "See how far a cancellation is"),
		func(ctx context.Context, r *Request, _ None, _ None) (wire.CancellationAnswer, error) {
			return m.Cancellation(ctx, r.ID())
		})
	Add(a, forAdmin("POST /v1/pause", "pause", "Pause all sending"),
		func(ctx context.Context, _ *Request, _ None, _ None) (wire.Paused, error) {
			return m.SetPaused(ctx, true)
		})
	Add(a, forAdmin("POST /v1/resume", "resume", "Resume all sending"),
		func(ctx context.Context, _ *Request, _ None, _ None) (wire.Paused, error) {
			return m.SetPaused(ctx, false)
		})
}
