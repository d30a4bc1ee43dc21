package api

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"strings"

	"github.com/hookline-dev/hookline/internal/manage"
	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

// Door is what differs between the APIs on one engine.
type Door struct {
	Name       webhook.Door
	MaxBody    int
	Idempotent bool // takes Idempotency-Key; a door that does not refuses it
	Word       func(wire.Error) (status int, worded wire.Error)
}

// Native is the door of /v1/webhooks and the operator's routes.
var Native = &Door{
	Name: webhook.NativeDoor, MaxBody: 1 << 20, Idempotent: true,
	Word: func(refusal wire.Error) (int, wire.Error) { return refusal.Code.Status(), refusal },
}

// Access says who may call a route.
type Access int

// The kinds of access.
const (
	InWorkspace Access = iota // a workspace key, or the admin or gateway key with a workspace
	ForAdmin
	ForPublisher // the admin or publish key
	ForLinks     // the admin or gateway key, on the workspace in the path
)

// Operation describes a route.
type Operation struct {
	Pattern string // the method and the path
	ID      string
	Summary string
	Access  Access
	Status  int   // of a success; 0 is 200
	Door    *Door // nil is Native
}

// route is an operation with the types from which its part of the OpenAPI document is made.
type route struct {
	Operation
	query, body, answer reflect.Type
}

// None stands for no query, or no body.
type None struct{}

// verbatim is JSON in the shape of T that a handler reads or writes itself, so that an event's data keeps its bytes.
type verbatim[T any] []byte

func (verbatim[T]) shape() reflect.Type { return reflect.TypeFor[T]() }
func (v verbatim[T]) bytes() []byte     { return v }
func (v *verbatim[T]) set(text []byte)  { *v = text }

// Request is a call that has been admitted.
type Request struct {
	*http.Request
	Call *manage.Call // on routes within a workspace
	once *webhook.Once
}

// ID gives the {id} of the path.
func (r *Request) ID() string { return r.PathValue("id") }

// Add adds a route. Q is its query, B its body and A its answer.
func Add[Q, B, A any](a *API, op Operation, handle func(context.Context, *Request, Q, B) (A, error)) {
	op.Door, op.Status = cmp.Or(op.Door, Native), cmp.Or(op.Status, http.StatusOK)
	a.routes = append(a.routes, route{op, reflect.TypeFor[Q](), reflect.TypeFor[B](), reflect.TypeFor[A]()})
	run := func(r *Request, text []byte) (body []byte, err error) {
		var query Q
		var in B
		if err := cmp.Or(decodeQuery(r.URL.RawQuery, &query), decodeBody(text, &in)); err != nil {
			return nil, err
		}
		ctx := r.Context()
		if r.once != nil {
			ctx = manage.WithOnce(ctx, r.once)
		}
		out, err := handle(ctx, r, query, in)
		if err != nil {
			return nil, err
		}
		if raw, ok := any(out).(interface{ bytes() []byte }); ok {
			return raw.bytes(), nil
		}
		return webhook.Render(out), nil
	}
	a.mux.HandleFunc(op.Pattern, func(w http.ResponseWriter, r *http.Request) {
		if body, err := a.serve(w, &Request{Request: r}, &op, run); err != nil {
			a.Fail(w, op.Door, err)
		} else {
			answer(w, op.Status, body)
		}
	})
}

func (a *API) serve(w http.ResponseWriter, r *Request, op *Operation, run func(*Request, []byte) ([]byte, error)) ([]byte, error) {
	credential, err := a.admit(r, op)
	var text []byte
	if err == nil {
		var release func()
		text, release, err = a.readBody(r.Request, op)
		defer release()
	}
	if err != nil {
		abandonBody(w, r.Request)
		return nil, err
	}
	if r.once, err = readOnce(r, op, credential, text); err != nil {
		return nil, err
	}
	body, err := run(r, text)
	if err != nil && r.once != nil {
		err = a.Manage.Settle(r.Context(), r.once, err)
	}
	return body, err
}

// Bearer gives the key of a request, or "".
func Bearer(r *http.Request) string {
	if scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(key)
	}
	return ""
}

func (a *API) admit(r *Request, op *Operation) (manage.Credential, error) {
	credential, err := a.Manage.Authenticate(r.Context(), Bearer(r.Request))
	if err != nil {
		return credential, err
	}
	entry := manage.Entry{Credential: credential, Door: op.Door.Name, Workspace: r.Header.Get(wire.HeaderWorkspace)}
	// A gateway that adds its header to a customer's own must not be overruled by it.
	for _, name := range []string{wire.HeaderWorkspace, wire.HeaderUser} {
		if len(r.Header[name]) > 1 {
			return credential, webhook.Invalid(name, "is given twice: give it once")
		}
	}
	if users := r.Header[wire.HeaderUser]; users != nil {
		entry.User = &users[0]
	}
	switch role := credential.Role; {
	case op.Access == InWorkspace:
	case op.Access == ForLinks && (role == manage.Admin || role == manage.Gateway):
		if entry.Workspace != "" && entry.Workspace != r.ID() {
			return credential, webhook.Refuse(wire.Forbidden, "%s names another workspace than the path: leave it out", wire.HeaderWorkspace)
		}
		entry.Door, entry.Workspace = "", r.ID()
	case role != manage.Admin && (role != manage.Publisher || op.Access != ForPublisher):
		return credential, webhook.Refuse(wire.Forbidden, "this route is the operator's: use the admin key")
	case entry.User != nil:
		return credential, webhook.Refuse(wire.Forbidden, "no member may call this route: leave %s out", wire.HeaderUser)
	default:
		return credential, nil
	}
	r.Call, err = a.Manage.Enter(r.Context(), entry)
	return credential, err
}

// readOnce gives nil for a call without an idempotency key.
func readOnce(r *Request, op *Operation, credential manage.Credential, body []byte) (once *webhook.Once, err error) {
	keys := r.Header[wire.HeaderIdempotencyKey]
	if keys != nil && !op.Door.Idempotent {
		return nil, webhook.Invalid(wire.HeaderIdempotencyKey, "is not taken on these routes: leave it out")
	}
	if keys == nil || r.Method != http.MethodPost && r.Method != http.MethodPatch {
		return once, nil
	}
	if len(keys) > 1 {
		return nil, webhook.Invalid(wire.HeaderIdempotencyKey, "is given twice: give it once")
	}
	workspace, caller := r.Header.Get(wire.HeaderWorkspace), "operator"
	if r.Call != nil {
		workspace = r.Call.Within.ID
	} else if r.ID() != "" {
		workspace = r.ID()
	}
	if credential.Key != nil {
		caller = "key " + credential.Key.ID
	} else if r.Call != nil && r.Call.Person != nil {
		caller = "user " + r.Call.Person.UserID
	}
	if once, err = webhook.NewOnce(keys[0], workspace, caller, r.Method+" "+r.URL.RequestURI(), body); err == nil {
		once.Status = op.Status
	}
	return once, err
}
