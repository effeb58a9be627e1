// Package backoff spaces out retries.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// maxRetryAfter keeps one odd reply from stopping a retry loop for hours.
const maxRetryAfter = time.Minute

// Delays is a jittered series that grows by half each time, so a recovery is
// noticed within about half the length of the outage.
type Delays struct {
	First, Max time.Duration
	last       time.Duration
}

// ForRequests returns the series for a failing API request.
func ForRequests() Delays { return Delays{First: 25 * time.Millisecond, Max: 5 * time.Second} }

// Next returns the next delay.
func (d *Delays) Next() time.Duration {
	d.last = max(d.First, min(d.last+d.last/2, d.Max))
	return d.last - rand.N(d.last/5+1)
}

// After returns the next delay, or the Retry-After of err if that is longer.
func (d *Delays) After(err error) time.Duration {
	seconds, _ := apierrors.SuggestsClientDelay(err)
	return max(d.Next(), min(time.Duration(seconds)*time.Second, maxRetryAfter))
}

// Reset starts the series again.
func (d *Delays) Reset() { d.last = 0 }

// Sleep waits until the delay is over, wake delivers or ctx ends, and reports whether ctx is still live.
func Sleep(ctx context.Context, delay time.Duration, wake <-chan struct{}) bool {
	timer := time.NewTimer(delay)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
