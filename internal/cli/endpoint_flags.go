package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/hookline-dev/hookline/wire"
)

// EndpointFlags holds the fields of an endpoint. A flag that is not passed changes nothing.
//
// An application may well keep its own settings in HOOKLINE_URL, HOOKLINE_ENABLED and HOOKLINE_SECRET. They must not
// move, disable or rekey a customer's endpoint, so those flags have longer variables.
type EndpointFlags struct {
	URL         *string  `placeholder:"URL" env:"HOOKLINE_ENDPOINT_URL" help:"The receiver's address. Another host drops the stored headers, OAuth 2 and client certificate."`
	Description *string  `placeholder:"TEXT" help:"Up to 200 characters."`
	Events      []string `placeholder:"TYPE" help:"Types, or families such as order.*; '*', the default, for all."`
	ProfileIDs  []string `name:"profile-ids" placeholder:"ID" help:"Only events of these profiles; '*', the default, for all."`
	Filter      *string  `placeholder:"CEL" help:"A condition on type, profileId and data; empty for none."`
	Enabled     *bool    `negatable:"" env:"HOOKLINE_ENDPOINT_ENABLED" help:"Disabling ends its waiting deliveries."`
	Paused      *bool    `negatable:"" env:"HOOKLINE_ENDPOINT_PAUSED" help:"Deliveries wait, and use no attempts."` // HOOKLINE_PAUSED is the server's
	Ordered     *bool    `negatable:"" help:"Events of one ordering key arrive in the order accepted."`
	RateLimit   *float64 `placeholder:"N" help:"Requests a second; 0 for no limit."`
	MaxInFlight *int     `placeholder:"N" help:"Requests at a time; 0 for no limit of its own."`
	ExternalID  *string  `placeholder:"ID" help:"Your own id for it, unique in the workspace; empty for none."`
	Metadata    []string `sep:"none" placeholder:"NAME=VALUE" help:"Repeatable. Replaces all its metadata; empty for none."`
	Header      []string `sep:"none" short:"H" placeholder:"'NAME: VALUE'" help:"Sent with each attempt. Repeatable. Replaces all its headers; empty for none."`

	TokenURL     string   `group:"OAuth 2" name:"oauth-token-url" xor:"auth" placeholder:"URL" help:"Attempts carry a token from this address."`
	ClientID     string   `group:"OAuth 2" name:"oauth-client-id" placeholder:"ID" help:"The client's id."`
	ClientSecret string   `group:"OAuth 2" name:"oauth-client-secret" placeholder:"SECRET" help:"Needed again with a new token URL."`
	Scopes       []string `group:"OAuth 2" name:"oauth-scopes" placeholder:"SCOPE" help:"The scopes to ask for."`
	NoOAuth      bool     `group:"OAuth 2" name:"no-oauth" xor:"auth" help:"Stop sending tokens."`

	ClientCert string `group:"TLS" placeholder:"FILE" help:"A certificate for mutual TLS, as PEM."`
	ClientKey  string `group:"TLS" placeholder:"FILE" help:"That certificate's key, as PEM."`
	CA         string `group:"TLS" name:"ca" placeholder:"FILE" help:"The receiver's private CA, as PEM."`
	NoTLS      bool   `group:"TLS" name:"no-tls" help:"Drop its certificate and CA."`
}

// fields takes the parts of auth and tls that no flag gives from the endpoint as it is, because the API replaces each whole.
func (f *EndpointFlags) fields(ctx context.Context, streams *Streams, now wire.Endpoint) (wire.EndpointFields, error) {
	metadata, metadataErr := givenPairs("--metadata", f.Metadata, "=")
	headers, headersErr := givenPairs("--header", f.Header, ":=")
	tls, tlsErr := f.tls(ctx, streams, now.TLS)
	return wire.EndpointFields{
		URL:         given(f.URL),
		Description: given(f.Description),
		Events:      givenList(f.Events),
		ProfileIDs:  givenList(f.ProfileIDs),
		Filter:      givenOrNull(f.Filter),
		Enabled:     given(f.Enabled),
		Paused:      given(f.Paused),
		Ordered:     given(f.Ordered),
		RateLimit:   givenOrNull(f.RateLimit),
		MaxInFlight: givenOrNull(f.MaxInFlight),
		ExternalID:  givenOrNull(f.ExternalID),
		Metadata:    metadata,
		Headers:     headers,
		Auth:        f.auth(now.Auth),
		TLS:         tls,
	}, errors.Join(metadataErr, headersErr, tlsErr)
}

func (f *EndpointFlags) auth(now *wire.Auth) wire.Optional[*wire.Auth] {
	if f.NoOAuth || f.TokenURL+f.ClientID+f.ClientSecret == "" && f.Scopes == nil {
		return wire.Optional[*wire.Auth]{Set: f.NoOAuth}
	}
	auth := cmp.Or(now, &wire.Auth{Type: "oauth2"})
	auth.TokenURL, auth.ClientID, auth.ClientSecret = cmp.Or(f.TokenURL, auth.TokenURL), cmp.Or(f.ClientID, auth.ClientID), f.ClientSecret
	givenList(f.Scopes).AssignTo(&auth.Scopes)
	return wire.Some(auth)
}

func (f *EndpointFlags) tls(ctx context.Context, streams *Streams, now *wire.TLS) (wire.Optional[*wire.TLS], error) {
	if f.ClientCert+f.ClientKey+f.CA == "" {
		return wire.Optional[*wire.TLS]{Set: f.NoTLS}, nil
	}
	if now == nil || f.NoTLS {
		now = new(wire.TLS)
	}
	for field, path := range map[*string]string{&now.ClientCert: f.ClientCert, &now.ClientKey: f.ClientKey, &now.CA: f.CA} {
		if path != "" {
			pem, err := streams.readText(ctx, path, 1)
			if err != nil {
				return wire.Optional[*wire.TLS]{}, err
			}
			*field = string(pem)
		}
	}
	return wire.Some(now), nil
}
