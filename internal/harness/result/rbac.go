package result

import "slices"

// RBAC says which of the subject's permissions no request needed.
type RBAC struct {
	// Permissions counts all that were looked at, used or not.
	Permissions int          `json:"permissions"`
	Unused      []Permission `json:"unused,omitempty"`
	// Granters are the processes that wrote roles or bindings. The API server lets them grant only what they hold
	// themselves, so they may need a permission that they never use.
	Granters []string `json:"granters,omitempty"`
}

// Permission is one verb that a role allows, on one resource or URL.
type Permission struct {
	// Role is such as "ClusterRole manager" or "Role system/leader-election".
	Role string `json:"role"`
	Verb string `json:"verb"`
	// Group and Resource are as in the rule, so Resource may have a subresource, and either may be "*".
	Group        string `json:"group,omitempty"`
	Resource     string `json:"resource,omitempty"`
	ResourceName string `json:"resourceName,omitempty"`
	URL          string `json:"url,omitempty"`
}

// With returns the figure for two parts of a run together: a permission is unused only if neither part used it.
func (r *RBAC) With(other *RBAC) *RBAC {
	return &RBAC{
		Permissions: max(r.Permissions, other.Permissions),
		Unused:      slices.DeleteFunc(slices.Clone(r.Unused), func(p Permission) bool { return !slices.Contains(other.Unused, p) }),
		Granters:    slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Granters, other.Granters)))),
	}
}
