package controller

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// Removal says what happens when a namespace stops being a tenant.
type Removal int

const (
	// DispatchRemove cancels the tenant's context, stops its watches and tells the subscribers.
	DispatchRemove Removal = iota
	// TrackOnly only makes [Manager.IsTenant] and [Manager.Tenants] forget the tenant. Subscribers
	// keep running, with their watches open, until the manager stops or another namespace of the
	// same name joins. If the same namespace joins again, they simply carry on.
	TrackOnly
)

// Options configure a [Manager]. Every field is optional.
type Options struct {
	// Selector is the label selector of tenant namespaces. If it is empty, all namespaces are tenants.
	Selector string
	// Scheme holds the types that subscribers watch. The default is client-go's.
	Scheme *runtime.Scheme
	// Removal defaults to DispatchRemove.
	Removal Removal
	// SyncDeadline is how long a subscriber waits for its caches before it fails. The default is 30s.
	SyncDeadline time.Duration
	// RetryDelay is the wait before a failed subscriber's first retry. It grows by half with
	// each further failure. The default is 50ms.
	RetryDelay time.Duration
	// SweepInterval is how often all failed subscribers are retried, however long their
	// back-off has grown. The default is 30s.
	SweepInterval time.Duration
	// MaxStarting is how many tenants may be starting at once. One that takes over half a
	// second stops counting, so stuck tenants cannot shut others out. The default is 16.
	MaxStarting int
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

func (o Options) withDefaults() Options {
	o.Scheme = cmp.Or(o.Scheme, scheme.Scheme)
	o.SyncDeadline = cmp.Or(o.SyncDeadline, 30*time.Second)
	o.RetryDelay = cmp.Or(o.RetryDelay, 50*time.Millisecond)
	o.SweepInterval = cmp.Or(o.SweepInterval, 30*time.Second)
	o.MaxStarting = cmp.Or(o.MaxStarting, 16)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	return o
}

func (o Options) validate() error {
	if _, err := labels.Parse(o.Selector); err != nil {
		return fmt.Errorf("invalid Selector %q: %w", o.Selector, err)
	}
	if o.Removal != DispatchRemove && o.Removal != TrackOnly {
		return fmt.Errorf("unknown Removal %d", o.Removal)
	}
	if min(o.SyncDeadline, o.RetryDelay, o.SweepInterval) < 0 || o.MaxStarting < 0 {
		return errors.New("none of SyncDeadline, RetryDelay, SweepInterval and MaxStarting may be negative")
	}
	if !o.Scheme.Recognizes(namespaces.GroupVersion().WithKind("Namespace")) {
		return errors.New("the Scheme lacks the core/v1 types")
	}
	return nil
}
