package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hookline-dev/hookline/client"
	"github.com/hookline-dev/hookline/signature"
	"github.com/hookline-dev/hookline/wire"
)

type listenCommand struct {
	Forward   string `required:"" placeholder:"URL" help:"The receiver, such as localhost:3000/webhooks."`
	Secret    string `placeholder:"SECRET" help:"The signing secret. The default is a new one."`
	Signature string `default:"standard" help:"The scheme: standard, timestamped-hex, ed25519, stripe or github."`
	DataOnly  bool   `help:"Send data alone, as a policy with no envelope does."`
	EventFilter
	Since  moment `placeholder:"TIME" help:"Start with the kept events from this time: how long ago (90m, 2d), a date, or RFC 3339."`
	Cursor string `help:"Go on where an earlier listen stopped."`
	Connection
}

func (*listenCommand) Help() string {
	return `Needs no endpoint and no public address. While the server or the receiver is away it waits, and then goes on
with the next event. An answer that is not a 2xx is printed, and that event is not sent again. When stopped
it prints the flags with which to go on; up to 100 events that were forwarded just before may then come again.

Examples:

  hookline listen -w acme --forward localhost:3000/webhooks
  hookline listen --server https://hooks.example.com --key "$KEY" --forward localhost:3000 --since 1h`
}

func (c *listenCommand) Run(ctx context.Context, r *remote) error {
	forwarder, err := c.forwarder()
	if err != nil {
		return err
	}
	defer forwarder.http.CloseIdleConnections()
	query := wire.EventQuery{Type: c.Type, ProfileID: c.ProfileID, Order: "asc"}
	query.Cursor, query.Since = c.Cursor, c.Since.time
	if c.Cursor == "" && query.Since.IsZero() {
		if query.Cursor, err = endOfFeed(ctx, r.api); err != nil {
			return err
		}
	}
	// The first call does not wait, so that a wrong key or address ends the command at once.
	page, err := r.api.ListEvents(ctx, query)
	if err != nil {
		return err
	}
	err = forwarder.announce(r)
	for query.Wait = "30s"; err == nil; {
		if err = forwarder.forwardAll(ctx, r, page.Data); err != nil {
			break
		}
		query.Cursor = *cmp.Or(page.Next, &query.Cursor)
		err = r.persist(ctx, "server", func() (err error) {
			page, err = r.api.ListEvents(ctx, query)
			return err
		})
	}
	if flags := resumeFlags(query); flags != "" {
		r.notef("To go on from here, add%s and the same --secret.", flags)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// endOfFeed gives the cursor after the newest event. A time would do only if this machine's clock agreed with the server's.
func endOfFeed(ctx context.Context, api *client.Client) (string, error) {
	newest, err := api.ListEvents(ctx, wire.EventQuery{Page: wire.Page{Limit: 1}})
	cursor := *cmp.Or(newest.Next, new(""))
	if err != nil || len(newest.Data) == 0 {
		return cursor, err
	}
	// That cursor lies before the event where it is the only one, or follows some that the caller may not see.
	next, err := api.ListEvents(ctx, wire.EventQuery{Page: wire.Page{Limit: 1, Cursor: cursor}, Order: "asc"})
	if len(next.Data) > 0 && next.Data[0].ID == newest.Data[0].ID {
		cursor = *cmp.Or(next.Next, &cursor)
	}
	return cursor, err
}

// resumeFlags pins the start too: a feed that has had no event yet has the cursor of its beginning, and "1h" moves.
func resumeFlags(query wire.EventQuery) (flags string) {
	if query.Cursor != "" {
		flags = " --cursor " + query.Cursor
	}
	if !query.Since.IsZero() {
		flags += " --since " + query.Since.String()
	}
	return flags
}

// forwarder posts to the user's own receiver from the user's own machine, so the server's address guard has no part in it.
type forwarder struct {
	url      string
	scheme   signature.Scheme
	secret   string
	signer   *signature.Signer
	dataOnly bool
	http     *http.Client
}

func (c *listenCommand) forwarder() (*forwarder, error) {
	address := c.Forward
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	if u, err := url.Parse(address); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("--forward must be an address such as http://localhost:3000/webhooks")
	}
	scheme, ok := signature.Named(c.Signature)
	if !ok {
		return nil, fmt.Errorf("--signature must be one of %s", strings.Join(signature.Names(), ", "))
	}
	secret := cmp.Or(c.Secret, scheme.NewSecret())
	signer, err := signature.NewSigner(scheme, secret)
	if err != nil {
		return nil, fmt.Errorf("--secret: %w", err)
	}
	return &forwarder{address, scheme, secret, signer, c.DataOnly, &http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true}, // receivers under development restart all the time
		Timeout:       time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func (f *forwarder) announce(r *remote) error {
	label, key := "Signing secret", f.secret
	if public := f.scheme.PublicKey(f.secret); public != "" {
		label, key = "Public key", public
	}
	return r.record(map[string]string{"forward": f.url, "secret": key}, "%s: %s\nForwarding events to %s. Ctrl-C stops.", label, key, f.url)
}

type forwarded struct {
	ID         string `json:"id"`
	Type       string `json:"type"`
	StatusCode int    `json:"statusCode,omitzero"`
	LatencyMS  int64  `json:"latencyMs"`
	Problem    string `json:"problem,omitzero"`
}

func (f *forwarder) forwardAll(ctx context.Context, r *remote, events []client.Event) error {
	for _, event := range events {
		var result forwarded
		err := r.persist(ctx, "receiver", func() (err error) {
			result, err = f.forward(ctx, event)
			return err
		})
		if err != nil {
			return err
		}
		outcome := strings.TrimSpace(strings.TrimPrefix(strconv.Itoa(result.StatusCode), "0") + " " + result.Problem)
		if err := r.record(result, "%s  %s  %s  %d ms  %s", time.Now().Format(time.TimeOnly), event.ID, event.Type, result.LatencyMS, outcome); err != nil {
			return err
		}
	}
	return nil
}

// forward fails only when the receiver cannot be reached. An event that crashes or hangs it must not hold up the rest.
func (f *forwarder) forward(ctx context.Context, event client.Event) (forwarded, error) {
	result, body, start := forwarded{ID: event.ID, Type: event.Type}, event.Body, time.Now()
	if f.dataOnly {
		body = event.Data
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, f.url, bytes.NewReader(body))
	if err != nil {
		return result, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Hookline/1")
	request.Header.Set("Webhook-Id", event.ID)
	request.Header.Set("Webhook-Timestamp", strconv.FormatInt(start.Unix(), 10))
	request.Header.Set(f.scheme.Header, f.signer.Sign(event.ID, start.Unix(), body))
	response, err := f.http.Do(request)
	result.LatencyMS = time.Since(start).Milliseconds()
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return result, &client.ConnectionError{Err: err}
	}
	if err != nil {
		result.Problem = err.Error()
		return result, ctx.Err()
	}
	defer response.Body.Close()
	if result.StatusCode = response.StatusCode; response.StatusCode >= http.StatusMultipleChoices {
		answer, _ := io.ReadAll(io.LimitReader(response.Body, 200)) // whatever came is worth showing
		result.Problem = string(bytes.TrimSpace(answer))
	}
	return result, nil
}
