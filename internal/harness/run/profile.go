package run

import (
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// ProfileTenant is the namespace that the subject serves in the preflight.
const ProfileTenant = "kubechurn-preflight"

// Profile is what the preflight learned of a subject, by having it serve one tenant without faults.
type Profile struct {
	// Notes qualify every verdict on the subject.
	Notes []string
	// Requests are those that the processes under test sent.
	Requests []*history.Request
	// Baseline is what the checks compare later runs with.
	Baseline history.Baseline
	// Inputs are the resources by which the harness gave work and changed memberships.
	Inputs []string
	// EndStates has what the tenant, and the cluster outside it, held after each round of work.
	EndStates []map[string]*history.Census
	// ReactionTime is how long work took to be done once it had all been given.
	ReactionTime time.Duration
	// Leaders are the processes that led by a Lease.
	Leaders []string
	// KeepsApart means that some probe can give two tenants work of one name.
	KeepsApart bool
	// HoldsInputs means that some input gets a finalizer. ReportsReadiness and ReportsGeneration mean that the status of
	// one has a condition such as Ready, and observedGeneration.
	HoldsInputs, ReportsReadiness, ReportsGeneration bool
	// SayReady names the probes whose inputs said that they were ready, once their work was finished.
	SayReady []string
	// Mutates means that it may have a mutating webhook.
	Mutates bool
	// HasPods means that its work leads to Pods in the tenant.
	HasPods bool
	// OwnWebhooks are those that the subject registers itself.
	OwnWebhooks session.OwnWebhooks
	// MakesCRDs means that the subject installs some itself, which then stay on that control plane.
	MakesCRDs bool
}

// Sends reports whether the processes under test sent traffic of that kind, in whichever tenant.
func (p *Profile) Sends(match scenario.Match, fits func(*history.Request) bool) bool {
	if match.Namespace != "" {
		match.Namespace = ProfileTenant
	}
	return slices.ContainsFunc(p.Requests, func(r *history.Request) bool { return match.Matches(r) && fits(r) })
}

func (p *Profile) writes(resource string) bool {
	return slices.ContainsFunc(p.Requests, func(r *history.Request) bool { return r.IsWork() && r.GroupResource() == resource })
}
