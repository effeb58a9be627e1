// Package session runs one copy of a subject on a control plane, for one scenario. It installs the subject, puts it
// behind a proxy, and afterwards leaves the cluster as it found it.
package session

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/kubechurn/kubechurn/internal/harness/secret"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/plane/fdlimit"
	"github.com/kubechurn/kubechurn/internal/harness/proxy"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Host is a control plane on which one session runs at a time.
type Host struct {
	Cluster *cluster.Cluster
	// OnClose, if set, is given the history of each session once its subject has stopped.
	OnClose func(*history.History)

	upstream  *proxy.Upstream
	installed *installation
	// previous holds each subject's latest processes. An in-process subject may not have returned, and no new copy may
	// start until it has.
	previous map[*subject.Subject]*launch.Group
	// cleanupErr is set when a session could not be cleaned up. No later verdict on this host could be trusted.
	cleanupErr error
	// recorder belongs to the latest session.
	recorder  atomic.Pointer[live.Recorder]
	isStarved atomic.Bool
}

// StartHost starts a control plane.
func StartHost(ctx context.Context, options cluster.Options) (*Host, error) {
	options.Manager = true
	c, err := cluster.Start(ctx, options)
	if fdlimit.IsShortage(err) {
		return nil, fdlimit.Error()
	}
	if err != nil {
		return nil, err
	}
	upstream, err := proxy.NewUpstream(c.Config)
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return &Host{Cluster: c, upstream: upstream, previous: map[*subject.Subject]*launch.Group{}}, nil
}

// Stop stops the control plane and removes its files.
func (h *Host) Stop() error {
	h.upstream.Close()
	return h.Cluster.Stop()
}

// Err says why the host cannot run another session, or returns nil.
func (h *Host) Err() error { return errors.Join(h.Cluster.Err(), h.cleanupErr) }

// IsWaiting reports whether the running scenario is only waiting, and so uses almost no processor time. Any goroutine
// may call it.
func (h *Host) IsWaiting() bool {
	recorder := h.recorder.Load()
	return recorder != nil && recorder.IsAtRest()
}

// IsStarved reports whether the running scenario has just been starved of processor time. Any goroutine may call it.
func (h *Host) IsStarved() bool { return h.isStarved.Load() }

// Awaited names a result or a process that the running scenario is waiting for, or returns "". Any goroutine may call it.
func (h *Host) Awaited() string {
	if recorder := h.recorder.Load(); recorder != nil {
		return secret.Mask(recorder.Awaited())
	}
	return ""
}

// Explain returns the likely root cause of err: an interruption, a shortage of file descriptors, or the exit of a
// server. If there is none of these, it returns err.
func (h *Host) Explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if fdlimit.IsShortage(err) {
		return fdlimit.Error()
	}
	if died := h.Cluster.Err(); died != nil {
		return died
	}
	return err
}
