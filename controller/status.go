package controller

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// Phase is the state of a tenant, or of one subscriber for it.
type Phase string

const (
	// Registering means that a subscriber has not finished its first try.
	Registering Phase = "Registering"
	// Active means that every subscriber is running on synced caches.
	Active Phase = "Active"
	// Failed means that a subscriber has failed and no retry has succeeded yet. The others keep running.
	Failed Phase = "Failed"
	// Removing means that the tenant has left and some of its goroutines have not exited yet.
	Removing Phase = "Removing"
)

// Status is a snapshot of one tenant.
type Status struct {
	Name        string    `json:"name"`
	UID         types.UID `json:"uid"`
	Incarnation uint64    `json:"incarnation"`
	Phase       Phase     `json:"phase"`
	// Subscribers holds each subscriber's phase. During removal, only those still running are in it.
	Subscribers map[string]Phase `json:"subscribers"`
	// Err joins the errors of all failed subscribers.
	Err error `json:"-"`
}

// Tenants returns the status of every tenant, and of those still being removed, sorted by name.
func (m *Manager) Tenants() []Status {
	var statuses []Status
	for _, inc := range m.listed() {
		statuses = append(statuses, inc.status())
	}
	slices.SortFunc(statuses, func(a, b Status) int { return strings.Compare(a.Name, b.Name) })
	return statuses
}

func (inc *incarnation) status() Status {
	status := Status{Name: inc.name, UID: inc.uid, Incarnation: inc.number, Phase: Active, Subscribers: map[string]Phase{}}
	if inc.ctx.Err() != nil {
		status.Phase = Removing
		for _, s := range inc.subscriptions {
			if !isClosed(s.done) {
				status.Subscribers[s.Name] = Removing
			}
		}
		return status
	}
	var errs []error
	for _, s := range inc.subscriptions {
		phase, err := s.state()
		status.Subscribers[s.Name] = phase
		if phase == Failed {
			errs = append(errs, fmt.Errorf("%s: %w", s.Name, err))
		}
		if phase != Active && status.Phase != Failed {
			status.Phase = phase
		}
	}
	status.Err = errors.Join(errs...)
	return status
}
