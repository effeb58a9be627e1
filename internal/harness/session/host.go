// Package session gives a subject one life on a control plane: it installs the subject, puts it behind a proxy,
// and leaves the cluster as it found it.
package session

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/plane/fdlimit"
	"github.com/kubechurn/kubechurn/internal/harness/proxy"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Host is a control plane with room for one session at a time.
type Host struct {
	Cluster *cluster.Cluster

	upstream  *proxy.Upstream
	installed *installation
	// previous holds each subject's latest processes, of which a function may have refused to return.
	previous map[*subject.Subject]*launch.Group
	// spoiled is set when a session could not be cleaned up, after which no verdict could be trusted.
	spoiled error
	// recorder is that of the latest session.
	recorder atomic.Pointer[live.Recorder]
}

// StartHost starts a control plane.
func StartHost(ctx context.Context, progress io.Writer) (*Host, error) {
	c, err := cluster.Start(ctx, cluster.Options{Progress: progress})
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

// Err says why the host can hold no more sessions, if it cannot.
func (h *Host) Err() error { return errors.Join(h.Cluster.Err(), h.spoiled) }

// IsWaiting reports whether a scenario is under way, and uses next to no processor time. Any goroutine may ask.
func (h *Host) IsWaiting() bool {
	recorder := h.recorder.Load()
	return recorder != nil && recorder.IsAtRest()
}

// Explain prefers an interruption, a shortage of descriptors or the death of a server to the errors that follow from it.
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
