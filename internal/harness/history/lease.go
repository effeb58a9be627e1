package history

import "time"

// Lease is what the API server said of a Lease, in answer to a request that has no Response yet.
type Lease struct {
	Request int64 `json:"request"`
	// Holder is empty if it is free.
	Holder   string        `json:"holder,omitempty"`
	Duration time.Duration `json:"duration,omitempty"`
	// Version orders the answers, which may overtake each other.
	Version uint64 `json:"version,omitempty"`
}

// IsForLease reports whether the request is about a Lease.
func (r *Request) IsForLease() bool { return r.GroupResource() == "leases.coordination.k8s.io" }

// RivalName is the holder, and the instance, as which the harness takes a Lease. No process has such a name.
const RivalName = "kubechurn rival"

// Rival is the harness taking a Lease, or giving it up.
type Rival struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Holds     bool   `json:"holds,omitempty"`
}
