package manage

import (
	"cmp"
	"context"
	"crypto/sha256"

	"github.com/hookline-dev/hookline/internal/store"
	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

// Role is what a key is for.
type Role int

// The roles.
const (
	Customer Role = iota // a workspace key or a portal link
	Publisher
	Gateway
	Admin
)

// OperatorKeys holds the roles of the operator's keys by hash, so that a lookup's time tells nothing of a key.
type OperatorKeys map[[sha256.Size]byte]Role

// Credential is a key that has been recognised.
type Credential struct {
	Role Role
	Key  *webhook.Key // a customer's
}

func badKey() error {
	return webhook.Refuse(wire.InvalidAPIKey, "the key is missing, unknown or expired: send a valid one as Authorization: Bearer KEY")
}

// Authenticate recognises a key or a portal token.
func (s *Service) Authenticate(ctx context.Context, secret string) (Credential, error) {
	if secret == "" {
		return Credential{}, badKey()
	}
	if role, ok := s.Operators[webhook.HashKey(secret)]; ok {
		return Credential{Role: role}, nil
	}
	key, err := s.Store.Read(ctx).KeyWithSecret(secret)
	switch {
	case err != nil:
		return Credential{}, err
	case key == nil:
		return Credential{}, badKey()
	case key.Kind == webhook.PlaygroundKey:
		return Credential{}, webhook.Refuse(wire.Forbidden, "a playground key cannot manage webhooks: use an API key")
	}
	return Credential{Key: key}, nil
}

// Entry says where a credential wants to act, and as whom.
type Entry struct {
	Credential
	Door      webhook.Door // "" for the portal, which every policy has
	Workspace string       // which an operator's key must name
	User      *string
}

// Call is a caller within its workspace.
type Call struct {
	webhook.Caller
	Within *webhook.Workspace
	key    *webhook.Key
}

// Enter admits a credential to a workspace.
func (s *Service) Enter(ctx context.Context, e Entry) (*Call, error) {
	id, user, err := e.resolve()
	if err != nil {
		return nil, err
	}
	w, err := s.Store.Workspace(ctx, id)
	if err != nil {
		return nil, err
	}
	c := &Call{Within: w, key: e.Key}
	if user != nil {
		if c.Person, err = person(s.Store.Read(ctx), w, *user); err != nil {
			return nil, err
		}
	}
	if e.Key != nil {
		c.Caller = e.Key.Caller(c.Person)
	} else {
		c.Actor, c.Scopes, c.Admin = webhook.ActorOf(c.Person), webhook.EveryScope, e.Role == Admin && user == nil
	}
	if err := c.checkStanding(); err != nil {
		return nil, err
	}
	if !c.Admin && e.Door != "" && e.Door != w.Policy.API {
		return nil, webhook.Refuse(wire.Forbidden, "this workspace uses the %s API: call its routes instead", w.Policy.API)
	}
	if e.Key != nil {
		return c, s.throttle(e.Key, w.Policy.CallsPerMinute)
	}
	return c, nil
}

// resolve decides on the workspace and the person. A workspace key's are fixed, and naming others is refused, because
// passing over them would give a caller more than it meant to have.
func (e Entry) resolve() (workspace string, user *string, err error) {
	switch key := e.Key; {
	case e.Role == Publisher:
		return "", nil, webhook.Refuse(wire.Forbidden, "a publish key may only publish: use the admin key or a workspace key")
	case e.Role == Gateway && e.Workspace == webhook.OperatorWorkspace:
		return "", nil, webhook.Refuse(wire.Forbidden, "%s is no customer's workspace: use the admin key", e.Workspace)
	case key == nil && e.Workspace == "":
		return "", nil, webhook.Invalid(wire.HeaderWorkspace, "is missing: name the workspace that this key acts on")
	case key == nil:
		return e.Workspace, e.User, nil
	case e.Workspace != "" && e.Workspace != key.Workspace:
		return "", nil, webhook.Refuse(wire.Forbidden, "a workspace key acts on its own workspace only: leave %s out", wire.HeaderWorkspace)
	case e.User != nil && (*e.User != key.UserID || key.UserID == ""):
		return "", nil, webhook.Refuse(wire.Forbidden, "a workspace key cannot act as someone else: leave %s out", wire.HeaderUser)
	case key.UserID != "":
		return key.Workspace, &key.UserID, nil
	default:
		return key.Workspace, nil, nil
	}
}

func person(r store.Reader, w *webhook.Workspace, userID string) (*webhook.Member, error) {
	member, err := r.Member(w, userID)
	if store.IsNotFound(err) {
		return nil, webhook.Refuse(wire.Forbidden, "user %.130q is not a member of this workspace: add them, or name a member", userID)
	}
	return member, err
}

func (c *Call) checkStanding() error {
	if c.Within.Suspended && !c.Admin {
		return webhook.Refuse(wire.AccountSuspended, "this workspace is suspended: ask the service's support")
	}
	return nil
}

// renew gives the call with its rights as they are now: it may have waited for DNS, for its turn or for events.
func (c *Call) renew(r store.Reader, workspace func(id string) (*webhook.Workspace, error)) (*Call, error) {
	w, err := workspace(c.Within.ID)
	if err != nil {
		return nil, err
	}
	if w.Key != c.Within.Key {
		return nil, webhook.NotFound("workspace", w.ID)
	}
	next := *c
	next.Within = w
	if c.key != nil {
		if valid, err := r.StillHas(c.key); err != nil || !valid {
			return nil, cmp.Or(err, badKey())
		}
	}
	if c.Person != nil {
		if next.Person, err = person(r, w, c.Person.UserID); err != nil {
			return nil, err
		}
	}
	return &next, next.checkStanding()
}

// change is commit for a caller within a workspace.
func change[T any](ctx context.Context, s *Service, c *Call, do func(*store.Tx, *Call) (T, error)) (T, error) {
	return commit(ctx, s, func(tx *store.Tx) (none T, err error) {
		if err := c.MayChange(); err != nil {
			return none, err
		}
		if c, err = c.renew(tx.Reader, tx.Workspace); err != nil {
			return none, err
		}
		return do(tx, c)
	})
}

// endpoint finds an endpoint that the caller may see.
func (c *Call) endpoint(id string) (*webhook.Endpoint, error) {
	key, _ := webhook.EndpointID.Tick(id)
	if e := c.Within.Endpoint(key); e != nil && e.ID == id && c.Within.SeesEndpoint(&c.Caller, e) {
		return e, nil
	}
	return nil, webhook.NotFound("endpoint", id)
}
