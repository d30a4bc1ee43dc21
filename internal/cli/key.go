package cli

import (
	"context"

	"github.com/hookline-dev/hookline/wire"
)

type keyCommand struct {
	Connection
	Create keyCreate `cmd:"" aliases:"add" help:"Make a key, and print its secret once." example:"hookline key create -w acme --name ci --scopes orders:read"`
	List   keyList   `cmd:"" aliases:"ls" help:"List keys." example:"hookline key list -w acme"`
	Delete keyDelete `cmd:"" aliases:"revoke,remove,rm" help:"Revoke a key." example:"hookline key delete KEY_ID -w acme"`
}

// AfterApply is called by kong.
func (c *keyCommand) AfterApply() error { return needWorkspace(c.Workspace) }

type keyCreate struct {
	Name   string   `placeholder:"TEXT" help:"What the key is for."`
	Kind   string   `enum:"api,agent,playground" default:"api" help:"api, agent or playground."`
	User   string   `placeholder:"ID" help:"The member behind it. Without one it sees what an owner sees."`
	Scopes []string `placeholder:"SCOPE" help:"The scopes of the event types that it may read."`
}

func (c *keyCreate) Run(ctx context.Context, r *remote) error {
	return r.showSecret(r.api.CreateKey(ctx, r.workspace, wire.NewKey{Name: c.Name, Kind: c.Kind, UserID: c.User, Scopes: trimmed(c.Scopes)}))
}

type keyList struct{ Paging }

func (c *keyList) Run(ctx context.Context, r *remote) error {
	return list(r, c.Paging, "id name kind userId scopes createdAt", func(page wire.Page) (wire.List[wire.Key], error) {
		return r.api.ListKeys(ctx, r.workspace, page)
	})
}

type keyDelete struct {
	ID string `arg:"" help:"The key's id, which starts with key_."`
}

func (c *keyDelete) Run(ctx context.Context, r *remote) error {
	return r.deleted("key", c.ID, r.api.DeleteKey(ctx, r.workspace, c.ID))
}
