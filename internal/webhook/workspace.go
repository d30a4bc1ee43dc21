package webhook

import (
	"cmp"
	"net/mail"
	"slices"

	"github.com/hookline-dev/hookline/wire"
)

// OperatorWorkspace receives Hookline's own events.
const OperatorWorkspace = "_operator"

// Settings is the stored part of a workspace.
type Settings struct {
	Key          Tick     `json:"-"` // when it was created
	ID           string   `json:"-"`
	PolicyName   string   `json:"-"`
	Name         string   `json:"name,omitzero"`
	Suspended    bool     `json:"suspended,omitzero"`
	Paused       bool     `json:"paused,omitzero"`
	NotifyEmails []string `json:"notifyEmails,omitzero"`
	ResumedAt    Tick     `json:"resumedAt,omitzero"`
	UpdatedAt    Tick     `json:"updatedAt,omitzero"`
}

// Service is the state that all workspaces share.
type Service struct {
	Paused    bool `json:"paused,omitzero"`
	ResumedAt Tick `json:"resumedAt,omitzero"`
	// Cancelling holds the running cancel jobs as they started. It makes them take effect before they reach each event.
	Cancelling []Job `json:"cancelling,omitzero"`
}

// Workspace is everything that routing and sending need of one workspace, at one version. It is shared and never
// changed: a change makes a new one, so comparing pointers compares versions.
type Workspace struct {
	Settings
	Policy    *Policy
	Service   Service
	Endpoints []*Endpoint        // oldest first
	People    map[string]*Member // those that its endpoints send for
}

// Endpoint finds an endpoint by its key, or gives nil.
func (w *Workspace) Endpoint(key Tick) *Endpoint {
	i, ok := slices.BinarySearchFunc(w.Endpoints, key, func(e *Endpoint, key Tick) int { return cmp.Compare(e.Key, key) })
	if !ok {
		return nil
	}
	return w.Endpoints[i]
}

// Holds reports whether an endpoint's deliveries wait because someone paused them.
func (w *Workspace) Holds(e *Endpoint) bool {
	return w.Service.Paused || w.Paused || w.Suspended || e.Paused
}

const maxDisplayName = 200

// Edit gives the settings with the fields that are present changed.
func (s Settings) Edit(in wire.WorkspaceFields, now Tick) (Settings, error) {
	held := s.Paused || s.Suspended
	if s.ID == OperatorWorkspace && in.Policy.Set && in.Policy.Value != s.PolicyName {
		return s, Invalid("policy", "of %s is fixed: leave it out", OperatorWorkspace)
	}
	in.Name.AssignTo(&s.Name)
	in.Policy.AssignTo(&s.PolicyName)
	in.Suspended.AssignTo(&s.Suspended)
	in.Paused.AssignTo(&s.Paused)
	in.NotifyEmails.AssignTo(&s.NotifyEmails)
	if s.UpdatedAt = now; held && !s.Paused && !s.Suspended {
		s.ResumedAt = now
	}
	return s, firstError(
		CheckName("id", s.ID),
		CheckText("name", s.Name, maxDisplayName),
		checkEach("notifyEmails", s.NotifyEmails, checkEmail),
	)
}

func checkEmail(field, address string) error {
	parsed, err := mail.ParseAddress(address)
	return require(err == nil && parsed.Address == address && len(address) <= 254, field,
		"must be a bare address such as ops@example.com, and %.130q is not", address)
}

// The roles of a member.
const (
	RoleOwner  = "owner"
	RoleMember = "member"
)

// Member is a person in a workspace.
type Member struct {
	UserID     string   `json:"userId"`
	Name       string   `json:"name,omitzero"`
	Email      string   `json:"email,omitzero"`
	Role       string   `json:"role"`
	ProfileIDs []string `json:"profileIds,omitzero"` // nil reaches every profile
}

// Edit gives the member with the fields that are present changed.
func (m Member) Edit(in wire.MemberFields) (Member, error) {
	m.Role = cmp.Or(m.Role, RoleMember)
	in.Name.AssignTo(&m.Name)
	in.Email.AssignTo(&m.Email)
	in.Role.AssignTo(&m.Role)
	in.ProfileIDs.AssignTo(&m.ProfileIDs)
	err := firstError(
		CheckName("userId", m.UserID),
		CheckText("name", m.Name, maxDisplayName),
		oneOf("role", m.Role, RoleOwner, RoleMember),
		checkEach("profileIds", m.ProfileIDs, CheckName), // an empty list reaches none
	)
	if err == nil && m.Email != "" {
		err = checkEmail("email", m.Email)
	}
	return m, err
}
