package wire

// EndpointFields creates an endpoint, or changes the fields that are present.
type EndpointFields struct {
	URL         Optional[string]            `json:"url,omitzero" doc:"An https address on the public internet, up to 2,048 bytes. Required at create."`
	Description Optional[string]            `json:"description,omitzero" doc:"Up to 200 characters."`
	Events      Optional[[]string]          `json:"events,omitzero" doc:"Types, or families such as order.*. Null takes every type."`
	ProfileIDs  Optional[[]string]          `json:"profileIds,omitzero" doc:"Null takes every profile, and the events of none."`
	Enabled     Optional[bool]              `json:"enabled,omitzero" doc:"False ends its waiting deliveries."`
	Paused      Optional[bool]              `json:"paused,omitzero" doc:"Deliveries wait, and use no attempts."`
	Secret      Optional[string]            `json:"secret,omitzero" doc:"At create only: a secret that the receiver already has."`
	Metadata    Optional[map[string]string] `json:"metadata,omitzero"`
	ExternalID  Optional[*string]           `json:"externalId,omitzero" doc:"Your own id for it, unique in the workspace."`
	Filter      Optional[*string]           `json:"filter,omitzero" doc:"A CEL expression over type, profileId and data."`
	Ordered     Optional[bool]              `json:"ordered,omitzero" doc:"Events of one orderingKey arrive in the order accepted."`
	RateLimit   Optional[*float64]          `json:"rateLimit,omitzero" doc:"Requests a second."`
	MaxInFlight Optional[*int]              `json:"maxInFlight,omitzero"`
	Headers     Optional[map[string]string] `json:"headers,omitzero" doc:"Sent with each attempt. The values are never shown again."`
	Auth        Optional[*Auth]             `json:"auth,omitzero"`
	TLS         Optional[*TLS]              `json:"tls,omitzero"`
}

// Auth makes attempts carry a token from the OAuth 2 client credentials grant.
type Auth struct {
	Type         string   `json:"type" enum:"oauth2"`
	TokenURL     string   `json:"tokenUrl"`
	ClientID     string   `json:"clientId"`
	ClientSecret string   `json:"clientSecret,omitzero" doc:"Never shown again. May be left out while the hosts and tokenUrl stay the same."`
	Scopes       []string `json:"scopes,omitzero"`
}

// TLS gives an endpoint a client certificate, a private CA or both, as PEM.
type TLS struct {
	ClientCert string `json:"clientCert,omitzero"`
	ClientKey  string `json:"clientKey,omitzero" doc:"Never shown again."`
	CA         string `json:"ca,omitzero"`
}

// Endpoint is a receiver's address and its state.
type Endpoint struct {
	ID                      string            `json:"id"`
	URL                     string            `json:"url"`
	Description             string            `json:"description"`
	Events                  []string          `json:"events" nullable:"true"`
	ProfileIDs              []string          `json:"profileIds" nullable:"true"`
	Status                  string            `json:"status" enum:"active,disabled"`
	DisabledReason          *string           `json:"disabledReason" enum:"manual,gone,failing,member_removed"`
	Breaker                 string            `json:"breaker" enum:"closed,open"`
	FailingSince            *Time             `json:"failingSince"`
	DisablesAt              *Time             `json:"disablesAt"`
	SuccessRate             *float64          `json:"successRate" doc:"The delivered share of its last 100 attempts."`
	LastDeliveryAt          *Time             `json:"lastDeliveryAt"`
	CreatedBy               Actor             `json:"createdBy"`
	OnBehalfOf              *Person           `json:"onBehalfOf"`
	CreatedAt               Time              `json:"createdAt"`
	UpdatedAt               Time              `json:"updatedAt"`
	Paused                  bool              `json:"paused"`
	Waiting                 int               `json:"waiting" doc:"Waiting deliveries, counted up to 1,000."`
	PreviousSecretExpiresAt *Time             `json:"previousSecretExpiresAt"`
	PublicKey               *string           `json:"publicKey" doc:"The key that verifies its Ed25519 signatures."`
	Metadata                map[string]string `json:"metadata"`
	ExternalID              *string           `json:"externalId"`
	Filter                  *string           `json:"filter"`
	Ordered                 bool              `json:"ordered"`
	RateLimit               *float64          `json:"rateLimit"`
	MaxInFlight             *int              `json:"maxInFlight"`
	Headers                 []string          `json:"headers" doc:"The names of its own headers."`
	Auth                    *Auth             `json:"auth"`
	TLS                     *TLS              `json:"tls"`
}

// Actor is who did something.
type Actor struct {
	Type   string `json:"type" enum:"api_key,agent,user,operator"`
	KeyID  string `json:"keyId,omitzero"`
	UserID string `json:"userId,omitzero"`
	Name   string `json:"name"`
}

// Person is the member that an endpoint sends for.
type Person struct {
	UserID string `json:"userId"`
	Name   string `json:"name"`
}

// EndpointAnswer wraps an endpoint.
type EndpointAnswer struct {
	Endpoint Endpoint `json:"endpoint"`
}

// EndpointWithSecret is the only answer that shows a signing secret.
type EndpointWithSecret struct {
	Endpoint Endpoint `json:"endpoint"`
	Secret   string   `json:"secret"`
}

// EndpointQuery filters the endpoints of a workspace.
type EndpointQuery struct {
	Page
	ExternalID string `query:"externalId"`
}

// Rotation replaces an endpoint's secret.
type Rotation struct {
	Overlap string `json:"overlap,omitzero" doc:"How long the older secrets still sign, such as 24h or 0s. The default is the policy's."`
	Secret  string `json:"secret,omitzero" doc:"The default is a new random secret."`
}
