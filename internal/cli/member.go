package cli

import (
	"context"

	"github.com/hookline-dev/hookline/wire"
)

type memberCommand struct {
	Connection
	Add    memberAdd    `cmd:"" aliases:"create,put,set,update" help:"Add a member, or change the fields given." example:"hookline member add ana -w acme --role owner --email ana@acme.example"`
	List   memberList   `cmd:"" aliases:"ls" help:"List members." example:"hookline member list -w acme"`
	Get    memberGet    `cmd:"" aliases:"show" help:"Show a member." example:"hookline member get ana -w acme"`
	Delete memberDelete `cmd:"" aliases:"remove,rm" help:"Remove a member, and end their keys, sessions and endpoints." example:"hookline member delete ana -w acme"`
}

// AfterApply is called by kong.
func (c *memberCommand) AfterApply() error { return needWorkspace(c.Workspace) }

// MemberArgument names a member.
type MemberArgument struct {
	User string `arg:"" help:"Your own id for the person."`
}

type memberAdd struct {
	MemberArgument
	Name       *string  `placeholder:"TEXT" help:"The name that people see."`
	Email      *string  `placeholder:"ADDRESS" help:"Where notices of failing endpoints go."`
	Role       *string  `enum:"owner,member" placeholder:"ROLE" help:"owner or member. The default is member."`
	ProfileIDs []string `name:"profile-ids" placeholder:"ID" help:"The profiles that they reach; '*', the default, for all."`
}

func (c *memberAdd) Run(ctx context.Context, r *remote) error {
	return r.showResult(r.api.PutMember(ctx, r.workspace, c.User, wire.MemberFields{
		Name: given(c.Name), Email: given(c.Email), Role: given(c.Role), ProfileIDs: givenList(c.ProfileIDs),
	}))
}

type memberList struct{ Paging }

func (c *memberList) Run(ctx context.Context, r *remote) error {
	return list(r, c.Paging, "userId name email role profileIds", func(page wire.Page) (wire.List[wire.Member], error) {
		return r.api.ListMembers(ctx, r.workspace, page)
	})
}

type memberGet struct{ MemberArgument }

func (c *memberGet) Run(ctx context.Context, r *remote) error {
	return r.showResult(r.api.GetMember(ctx, r.workspace, c.User))
}

type memberDelete struct {
	MemberArgument
	Confirmation
}

func (c *memberDelete) Run(ctx context.Context, r *remote) error {
	if err := c.confirm(ctx, r.Streams, "Remove "+c.User+", and end their keys and endpoints?"); err != nil {
		return err
	}
	return r.deleted("member", c.User, r.api.DeleteMember(ctx, r.workspace, c.User))
}
