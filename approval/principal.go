package approval

import (
	"slices"
	"unicode/utf8"
)

// A Principal is an authenticated caller or reviewer. Tenant and ID together
// identify it.
type Principal struct {
	// ID is required.
	ID string `json:"id"`
	// Tenant divides a server: requests, rules, budgets, resources and
	// listings never cross tenants. The empty tenant is one like any other.
	Tenant string `json:"tenant,omitempty"`
	// Scopes are matched against [Action.Scopes].
	Scopes []string `json:"scopes,omitempty"`
	// Roles are matched against [Quorum.Role].
	Roles []string `json:"roles,omitempty"`
}

const maxIdentity = 512

func (p Principal) valid() bool {
	return p.ID != "" && len(p.ID) <= maxIdentity && len(p.Tenant) <= maxIdentity &&
		utf8.ValidString(p.ID) && utf8.ValidString(p.Tenant)
}

func (p Principal) is(other Principal) bool { return p.ID == other.ID && p.Tenant == other.Tenant }

func (p Principal) clone() Principal {
	p.Scopes = slices.Clone(p.Scopes)
	p.Roles = slices.Clone(p.Roles)
	return p
}

// A principalKey identifies a principal, and can key a map.
type principalKey struct{ tenant, id string }
