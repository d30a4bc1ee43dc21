// Package portal is the door for people: web pages that call manage, and decide nothing.
//
// It sets no cookie. A browser first gets an empty shell, whose script keeps the link's token for that tab and fetches
// each page with it as a bearer key. So a session works in a frame with third-party cookies blocked and over plain
// HTTP, tabs do not disturb each other, and another site has no credential to ride on.
//
// Addresses in pages are relative to the portal's root, so it also works under a proxy's path prefix.
package portal

import (
	"context"
	"embed"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hookline-dev/hookline/internal/api"
	"github.com/hookline-dev/hookline/internal/manage"
	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

//go:embed assets templates snippets
var files embed.FS

const root = "/portal/"

type portal struct {
	manage *manage.Service
	status func(context.Context) (wire.Status, error)
	log    *slog.Logger
}

// New gives the handler of everything under /portal/.
func New(m *manage.Service, status func(context.Context) (wire.Status, error), log *slog.Logger) http.Handler {
	p := &portal{m, status, log}
	mux := http.NewServeMux()
	for route, h := range map[string]handler{
		"GET {$}":                               p.endpoints,
		"GET endpoints/new":                     p.newEndpoint,
		"POST endpoints":                        p.createEndpoint,
		"GET endpoints/{id}":                    p.endpoint,
		"GET endpoints/{id}/edit":               p.editEndpoint,
		"POST endpoints/{id}":                   p.updateEndpoint,
		"POST endpoints/{id}/state":             p.setState,
		"POST endpoints/{id}/rotate":            p.rotateSecret,
		"POST endpoints/{id}/delete":            p.deleteEndpoint,
		"POST endpoints/{id}/test":              p.sendTest,
		"POST endpoints/{id}/replays":           p.startReplay,
		"POST endpoints/{id}/replays/{of}/stop": p.stopReplay,
		"GET endpoints/{id}/attempts/{of}":      p.attempt,
		"POST filter":                           p.tryFilter,
		"GET events":                            p.events,
		"GET events/{id}":                       p.event,
		"GET types":                             p.eventTypes,
		"GET develop":                           p.develop,
		"GET {rest...}":                         noPage,
	} {
		method, path, _ := strings.Cut(route, " ")
		mux.Handle(method+" /portal/w/{workspace}/"+path, p.serve(p.admitToWorkspace, h))
	}
	mux.Handle("GET /portal/operator/{$}", p.serve(p.admitOperator, p.overview))
	mux.Handle("GET /portal/operator/workspaces", p.serve(p.admitOperator, p.workspaces))
	mux.Handle("GET /portal/enter", p.serve(p.admitLink, enter))
	mux.HandleFunc("GET /portal/{$}", func(w http.ResponseWriter, r *http.Request) { redirect("operator/").write(w, r) })
	mux.HandleFunc("GET /portal/assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, files, "assets/"+r.PathValue("name"))
	})
	return http.NewCrossOriginProtection().Handler(mux)
}

// visit is a request with a recognised token. Templates read its exported fields.
type visit struct {
	*http.Request
	credential manage.Credential

	Call  *manage.Call // nil on the operator's own pages
	Base  string       // the address of the workspace's pages
	Brand webhook.Branding
	May   rights
}

// rights says which controls are worth showing. manage enforces each of them.
type rights struct{ Change, Resend, ReadEvents, Operate bool }

type handler func(*visit) (answer, error)

func (p *portal) serve(admit func(*visit) error, handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		setHeaders(w, "", "'none'")
		v, token := &visit{Request: r}, api.Bearer(r)
		var out answer
		var err error
		if token == "" && r.Method != http.MethodPost {
			out, err = p.shell(r)
		} else if v.credential, err = p.manage.AuthenticateVisitor(r.Context(), token); err == nil {
			if err = admit(v); err == nil {
				err = readForm(w, r)
			}
			if err == nil {
				out, err = handle(v)
			}
		}
		if err != nil {
			out = p.refuse(v, err)
		}
		out.write(w, r)
	})
}

func (p *portal) admitToWorkspace(v *visit) (err error) {
	c, err := p.manage.Enter(v.Context(), manage.Entry{Credential: v.credential, Workspace: v.PathValue("workspace")})
	if err != nil {
		return err
	}
	v.Call, v.Base, v.Brand = c, workspaceAddress(c.Within.ID), c.Within.Policy.Portal
	v.May = rights{
		Change: c.MayChange() == nil, Resend: c.Within.MayResend(&c.Caller) == nil, ReadEvents: c.MayReadEvents() == nil, Operate: c.Admin,
	}
	return nil
}

func (*portal) admitOperator(v *visit) error {
	if v.May.Operate = v.credential.Role == manage.Admin; !v.May.Operate {
		return webhook.Refuse(wire.InvalidAPIKey, "these pages are the operator's: sign in with the admin key")
	}
	return nil
}

func (*portal) admitLink(v *visit) error {
	if v.credential.Key == nil {
		return webhook.Refuse(wire.InvalidAPIKey, "this is no portal link")
	}
	return nil
}

// enter tells the script which workspace a link opens.
func enter(v *visit) (answer, error) {
	return page{visit: v, template: "loading", address: workspaceAddress(v.credential.Key.Workspace)}, nil
}

func noPage(*visit) (answer, error) {
	return nil, webhook.Refuse(wire.NotFound, "there is no such page: check the address")
}

func workspaceAddress(id string) string { return "w/" + url.PathEscape(id) + "/" }

func (v *visit) id() string { return v.PathValue("id") }

func (v *visit) endpointAddress(id string) string { return v.Base + "endpoints/" + url.PathEscape(id) }

// Expires gives the end of a link's session, and nil for the operator.
func (v *visit) Expires() *wire.Time {
	if v.credential.Key == nil {
		return nil
	}
	return &wire.Time{Time: v.credential.Key.ExpiresAt.Time()}
}

// RefreshMS gives the pause between a page's own updates, which use at most a quarter of the policy's callsPerMinute.
func (v *visit) RefreshMS() int64 {
	if v.Call == nil {
		return (10 * time.Second).Milliseconds()
	}
	return max(2*time.Second, 4*time.Minute/time.Duration(v.Call.Within.Policy.CallsPerMinute)).Milliseconds()
}

// Older gives the address of the present list from a cursor on.
func (v *visit) Older(cursor string) string {
	query := v.URL.Query()
	query.Set("cursor", cursor)
	return "./" + strings.TrimPrefix(v.URL.EscapedPath(), root) + "?" + query.Encode()
}
