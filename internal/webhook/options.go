package webhook

import (
	"encoding/pem"
	"slices"
	"strings"

	"github.com/hookline-dev/hookline/wire"
)

// MaxInFlight is the most requests that one endpoint has open at a time.
const MaxInFlight = 1024

// assignNullable stores a field in which null is kept as the zero value, and reports whether it was given a value.
func assignNullable[T any](field wire.Optional[*T], target *T) bool {
	if field.Set {
		var zero T
		if *target = zero; field.Value != nil {
			*target = *field.Value
		}
	}
	return field.Value != nil
}

func (x Edit) applyOptions(e *Endpoint) error {
	in := x.Fields
	in.Metadata.AssignTo(&e.Metadata)
	in.Ordered.AssignTo(&e.Ordered)
	if assignNullable(in.RateLimit, &e.RateLimit) && (e.RateLimit < 0.001 || e.RateLimit > 1e6) {
		return Invalid("rateLimit", "must be from 0.001 to 1000000 requests a second, or null for no limit")
	}
	if assignNullable(in.MaxInFlight, &e.MaxInFlight) && (e.MaxInFlight < 1 || e.MaxInFlight > MaxInFlight) {
		return Invalid("maxInFlight", "must be from 1 to %d, or null to let it adapt", MaxInFlight)
	}
	if assignNullable(in.Filter, &e.Filter) && strings.TrimSpace(e.Filter) == "" {
		return Invalid("filter", "is empty: give an expression such as data.total > 100, or null")
	}
	if assignNullable(in.ExternalID, &e.ExternalID) {
		if err := x.checkExternalID(e); err != nil {
			return err
		}
	}
	return firstError(checkMetadata(e.Metadata), e.Compile())
}

func (x Edit) checkExternalID(e *Endpoint) error {
	if slices.ContainsFunc(x.Workspace.Endpoints, func(other *Endpoint) bool {
		return other.Key != e.Key && other.ExternalID == e.ExternalID && e.ExternalID != ""
	}) {
		taken := Refuse(wire.Conflict, "externalId %q belongs to another endpoint of this workspace: choose another", e.ExternalID)
		taken.Details.Field = "externalId"
		return taken
	}
	return firstError(require(e.ExternalID != "", "externalId", "is empty: give an id, or null"), CheckText("externalId", e.ExternalID, 256))
}

func checkMetadata(metadata map[string]string) error {
	if len(metadata) > 50 {
		return Invalid("metadata", "holds more than 50 entries: remove some")
	}
	for name, value := range metadata {
		if name == "" || CheckText("", name, maxName) != nil {
			return Invalid("metadata", "must have names of 1 to %d printable characters", maxName)
		}
		if err := CheckText("metadata."+name, value, 1024); err != nil {
			return err
		}
	}
	return nil
}

// dropForNewHost keeps a caller from sending a credential that it cannot read to a host of its choice.
func (c *Credentials) dropForNewHost() {
	c.Headers, c.OAuth2 = nil, nil
	if c.TLS == nil || c.TLS.CA == "" {
		c.TLS = nil
	} else {
		c.TLS = &TLS{CA: c.TLS.CA}
	}
}

func (x Edit) applyCredentials(c *Credentials) error {
	in := x.Fields
	in.Headers.AssignTo(&c.Headers)
	if in.TLS.Set {
		c.TLS = editTLS(in.TLS.Value)
	}
	if in.Auth.Set {
		var err error
		if c.OAuth2, err = editAuth(c.OAuth2, in.Auth.Value); err != nil {
			return err
		}
	}
	if !in.Headers.Set && !in.Auth.Set {
		return nil
	}
	taken := x.Workspace.Policy.ownHeaders()
	if c.OAuth2 != nil {
		if containsName(taken, "Authorization") {
			return Invalid("auth", "needs the Authorization header, which this workspace's policy already sets: leave it out")
		}
		taken = append(taken, "Authorization")
	}
	return checkHeaders("headers", c.Headers, taken)
}

func editTLS(in *wire.TLS) *TLS {
	if in == nil || *in == (wire.TLS{}) {
		return nil
	}
	return &TLS{ClientCert: certificatesOf(in.ClientCert), ClientKey: in.ClientKey, CA: certificatesOf(in.CA)}
}

// certificatesOf leaves out all else: certificates are shown again, and many tools write the key into the same file.
func certificatesOf(text string) string {
	var kept []byte
	for block, rest := pem.Decode(CleanPEM(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			kept = append(kept, pem.EncodeToMemory(block)...)
		}
	}
	return string(kept)
}

// CleanPEM removes the byte-order mark that Windows editors add, which would hide the first block.
func CleanPEM(text string) []byte {
	return []byte(strings.TrimSpace(strings.ReplaceAll(text, "\ufeff", "")))
}

func editAuth(old *OAuth2, in *wire.Auth) (*OAuth2, error) {
	if in == nil {
		return nil, nil // null removes it
	}
	auth := &OAuth2{TokenURL: in.TokenURL, ClientID: in.ClientID, ClientSecret: in.ClientSecret, Scopes: in.Scopes}
	if auth.ClientSecret == "" && old != nil && old.TokenURL == auth.TokenURL {
		auth.ClientSecret = old.ClientSecret
	}
	return auth, firstError(
		oneOf("auth.type", in.Type, "oauth2"),
		require(auth.ClientID != "", "auth.clientId", "is required"),
		require(auth.ClientSecret != "", "auth.clientSecret", "is required, and must be given again for a new tokenUrl or host"),
		CheckText("auth.clientId", auth.ClientID, 1024),
		CheckText("auth.clientSecret", auth.ClientSecret, 4096),
		checkEach("auth.scopes", auth.Scopes, func(field, scope string) error {
			return firstError(require(len(strings.Fields(scope)) == 1, field, "must hold one scope in each entry"), CheckText(field, scope, 256))
		}),
	)
}
