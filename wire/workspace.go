package wire

import "encoding/json"

// WorkspaceFields creates a workspace, or changes the fields that are present.
type WorkspaceFields struct {
	Name         Optional[string]   `json:"name,omitzero"`
	Policy       Optional[string]   `json:"policy,omitzero"`
	Suspended    Optional[bool]     `json:"suspended,omitzero" doc:"Paused, and its keys, members and portal sessions are refused."`
	Paused       Optional[bool]     `json:"paused,omitzero" doc:"Events are accepted and wait."`
	NotifyEmails Optional[[]string] `json:"notifyEmails,omitzero"`
}

// Workspace is one of the operator's customers.
type Workspace struct {
	ID           string   `json:"id"`
	Name         string   `json:"name"`
	Policy       string   `json:"policy"`
	Suspended    bool     `json:"suspended"`
	Paused       bool     `json:"paused"`
	NotifyEmails []string `json:"notifyEmails"`
	CreatedAt    Time     `json:"createdAt"`
	UpdatedAt    Time     `json:"updatedAt"`
}

// WorkspaceQuery filters workspaces.
type WorkspaceQuery struct {
	Page
	Search string `query:"search" doc:"A part of the id or the name, in any letter case."`
}

// Force confirms a change that breaks existing receivers.
type Force struct {
	Force bool `query:"force" doc:"Change the signature, envelope or api although endpoints exist."`
}

// MemberFields adds a member, or changes the fields that are present.
type MemberFields struct {
	Name       Optional[string]   `json:"name,omitzero"`
	Email      Optional[string]   `json:"email,omitzero"`
	Role       Optional[string]   `json:"role,omitzero" enum:"owner,member" doc:"The default is member."`
	ProfileIDs Optional[[]string] `json:"profileIds,omitzero" doc:"Null reaches every profile."`
}

// Member is a person in a workspace.
type Member struct {
	UserID     string   `json:"userId"`
	Name       string   `json:"name"`
	Email      string   `json:"email"`
	Role       string   `json:"role" enum:"owner,member"`
	ProfileIDs []string `json:"profileIds" nullable:"true"`
}

// NewKey asks for a workspace key.
type NewKey struct {
	Name   string   `json:"name,omitzero"`
	Kind   string   `json:"kind,omitzero" enum:"api,agent,playground" doc:"The default is api."`
	UserID string   `json:"userId,omitzero" doc:"The member behind it. Without one it sees what an owner sees."`
	Scopes []string `json:"scopes,omitzero"`
}

// Key is a workspace key, without its secret.
type Key struct {
	ID        string   `json:"id"`
	Name      string   `json:"name"`
	Kind      string   `json:"kind" enum:"api,agent,playground"`
	UserID    *string  `json:"userId"`
	Scopes    []string `json:"scopes"`
	CreatedAt Time     `json:"createdAt"`
}

// KeyWithSecret is the only answer that shows a key's secret.
type KeyWithSecret struct {
	Key    Key    `json:"key"`
	Secret string `json:"secret"`
}

// NewPortalLink asks for a link into the portal.
type NewPortalLink struct {
	UserID    string `json:"userId,omitzero" doc:"The member whose rights it has. Without one it has an owner's."`
	ReadOnly  bool   `json:"readOnly,omitzero"`
	ExpiresIn string `json:"expiresIn,omitzero" doc:"Up to 30d. The default is 1h."`
}

// PortalLink opens the portal until it expires.
type PortalLink struct {
	URL       string `json:"url"`
	ExpiresAt Time   `json:"expiresAt"`
}

// Policy holds the fields in which a policy differs from the one that it extends. Answers add two fields that a PUT
// passes over: name, and effective, which has every value in force.
type Policy map[string]json.RawMessage
