// Package informer keeps a store in step with the API server.
//
// It stands in for client-go's informer, which is made to be started once per process: that one
// costs nine goroutines, hides the error that keeps it from syncing, never gives up on a hung
// request, and cannot be cancelled while it backs off from a 429.
package informer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kubechurn/kubechurn/internal/controller/backoff"
)

const (
	// A request that stays silent is abandoned after firstPatience, which then doubles,
	// so that a hung request is retried soon and a slow server is still heard in the end.
	firstPatience = 5 * time.Second
	maxPatience   = 2 * time.Minute
	// A watch that lasts this long was healthy, so its end does not lengthen the back-off.
	healthyWatch = time.Second

	// anyVersion is answered at once from the server's cache; the watch then catches up.
	anyVersion = "0"
	// latestVersion costs the server a round trip to etcd, but never goes back in time.
	latestVersion = ""
)

var errSilent = errors.New("the API server did not answer in time")

// Informer is a store of one collection, whose objects have distinct names.
type Informer struct {
	Store

	source cache.ListerWatcherWithContext
	synced chan struct{}

	errMu   sync.Mutex
	lastErr error

	// The rest belongs to Run.
	loaded    bool   // whether a watch can resume from version
	version   string // where to resume, or else how fresh a list must be
	plainList bool
	patience  time.Duration
	delays    backoff.Delays
}

// New returns an informer that does nothing until it is run.
func New(source cache.ListerWatcherWithContext) *Informer {
	return &Informer{
		source:   source,
		synced:   make(chan struct{}),
		version:  anyVersion,
		patience: firstPatience,
		delays:   backoff.ForRequests(),
	}
}

// Synced is closed once the store has been filled and a watch has opened.
func (i *Informer) Synced() <-chan struct{} { return i.synced }

// Err returns the latest failure, or nil if a watch has opened since.
func (i *Informer) Err() error {
	i.errMu.Lock()
	defer i.errMu.Unlock()
	return i.lastErr
}

func (i *Informer) setErr(err error) {
	i.errMu.Lock()
	defer i.errMu.Unlock()
	i.lastErr = err
}

// Run lists and watches until ctx ends, and leaves no request open.
func (i *Informer) Run(ctx context.Context, log *slog.Logger) {
	for ctx.Err() == nil {
		err := i.attempt(ctx)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			i.setErr(err)
			log.Warn("Cannot watch; retrying", "error", err)
		}
		backoff.Sleep(ctx, i.delays.After(err), nil)
	}
}

// attempt follows the collection until one watch ends, and prepares the next attempt.
func (i *Informer) attempt(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(i.patience, func() { cancel(errSilent) })
	defer watchdog.Stop()

	err := i.listAndWatch(ctx, watchdog)
	if errors.Is(context.Cause(ctx), errSilent) {
		err = errSilent
		i.patience = min(2*i.patience, maxPatience)
	}
	// Not every server can stream a list, and they say so in many ways: try both kinds in turn.
	i.plainList = !i.loaded && !i.plainList
	if isVersionLost(err) {
		i.loaded, i.version = false, latestVersion
	}
	return err
}

func (i *Informer) listAndWatch(ctx context.Context, watchdog *time.Timer) error {
	if !i.loaded && i.plainList {
		if err := i.list(ctx); err != nil {
			return fmt.Errorf("list: %w", err)
		}
		watchdog.Reset(i.patience)
	}
	if err := i.watch(ctx, watchdog); err != nil {
		return fmt.Errorf("watch: %w", err)
	}
	return nil
}

func isVersionLost(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) ||
		apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
}
