package pod

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// shortestTimeout is the least time that a probe gets. On a busy machine, a healthy process could miss a kubelet's
// default of one second.
const shortestTimeout = 10 * time.Second

// Dialer connects to a port of a Pod.
type Dialer func(ctx context.Context, port int) (net.Conn, error)

// Probe is an HTTP or TCP probe of a container.
type Probe struct {
	// Kind is "startup", "liveness" or "readiness".
	Kind string

	spec     *corev1.Probe
	workload *subject.Workload
}

// Probes holds a container's probes. Each is nil if the container lacks it, or if it is neither HTTP nor TCP.
type Probes struct{ Startup, Liveness, Readiness *Probe }

// ProbesOf returns the probes of the process's container.
func ProbesOf(p subject.Process) Probes {
	w := workloadOf(p)
	usable := func(kind string, spec *corev1.Probe) *Probe {
		if spec == nil || spec.HTTPGet == nil && spec.TCPSocket == nil {
			return nil
		}
		return &Probe{Kind: kind, spec: spec, workload: w}
	}
	return Probes{usable("startup", w.Container.StartupProbe), usable("liveness", w.Container.LivenessProbe), usable("readiness", w.Container.ReadinessProbe)}
}

// ProbeAgent returns the User-Agent that a kubelet of that Kubernetes version sends with its probes.
func ProbeAgent(kubernetes string) string {
	v, err := version.ParseGeneric(kubernetes)
	if err != nil {
		return "kube-probe/" + kubernetes
	}
	return fmt.Sprintf("kube-probe/%d.%d", v.Major(), v.Minor())
}

// InitialDelay is how long after the container's start a kubelet first sends it.
func (p *Probe) InitialDelay() time.Duration { return seconds(p.spec.InitialDelaySeconds) }

// Allowance is how long after the container's start a kubelet gives up on a probe that has never passed.
func (p *Probe) Allowance() time.Duration {
	return p.InitialDelay() + time.Duration(p.failureThreshold())*p.period()
}

func (p *Probe) period() time.Duration { return seconds(cmp.Or(p.spec.PeriodSeconds, 10)) }
func (p *Probe) failureThreshold() int { return int(cmp.Or(p.spec.FailureThreshold, 3)) }

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

// AwaitFailure calls check once in each period, until it has failed as often in a row as the probe allows. It returns
// the last failure, or nil once ctx has ended.
func (p *Probe) AwaitFailure(ctx context.Context, check func() error) error {
	for failures := 0; ; {
		failure := check()
		if failures++; failure == nil {
			failures = 0
		}
		if failures >= p.failureThreshold() && ctx.Err() == nil {
			return failure
		}
		if poll.SleepAwake(ctx, p.period()) != nil {
			return nil
		}
	}
}

// Send sends the probe once, and returns how it failed.
func (p *Probe) Send(ctx context.Context, dial Dialer, userAgent string) error {
	timeout := max(seconds(p.spec.TimeoutSeconds), shortestTimeout)
	ctx, cancel := context.WithCancelCause(ctx)
	var timer sync.WaitGroup
	defer timer.Wait()
	defer cancel(nil)
	timer.Go(func() {
		_ = poll.SleepAwake(ctx, timeout)
		cancel(fmt.Errorf("no answer within %s", timeout))
	})
	if tcp := p.spec.TCPSocket; tcp != nil {
		conn, err := dial(ctx, p.workload.Port(tcp.Port))
		if err == nil {
			_ = conn.Close()
		}
		return err
	}
	if err := p.get(ctx, dial, userAgent); err != nil {
		return fmt.Errorf("GET %s: %w", p.spec.HTTPGet.Path, err)
	}
	return nil
}

func (p *Probe) get(ctx context.Context, dial Dialer, userAgent string) error {
	get := p.spec.HTTPGet
	address := fmt.Sprintf("%s://%s/%s",
		strings.ToLower(cmp.Or(string(get.Scheme), "http")), child.Loopback(p.workload.Port(get.Port)), strings.TrimPrefix(get.Path, "/"))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	for _, header := range get.HTTPHeaders {
		request.Header.Add(header.Name, header.Value)
	}
	for name, value := range map[string]string{"User-Agent": userAgent, "Accept": "*/*"} {
		if _, isGiven := request.Header[name]; !isGiven {
			request.Header.Set(name, value)
		}
	}
	// An empty header is how a manifest turns the default off. net/http does the same for an empty User-Agent.
	if request.Header.Get("Accept") == "" {
		request.Header.Del("Accept")
	}
	request.Host = request.Header.Get("Host")
	response, err := probeClient(dial).Do(request)
	if wrapped, isWrapped := errors.AsType[*url.Error](err); isWrapped {
		return wrapped.Err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("status %d", response.StatusCode)
	}
	return nil
}

// probeClient follows redirects within the Pod. To a kubelet, a redirect to another host is a success.
func probeClient(dial Dialer) *http.Client {
	const maxRedirects = 10
	return &http.Client{
		Transport: &http.Transport{
			DialContext: func(ctx context.Context, _, hostAndPort string) (net.Conn, error) {
				_, digits, _ := net.SplitHostPort(hostAndPort)
				port, _ := strconv.Atoi(digits)
				return dial(ctx, port)
			},
			TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true, DisableCompression: true,
		},
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			if next.URL.Hostname() != loopback {
				return http.ErrUseLastResponse
			}
			if len(earlier) >= maxRedirects {
				return errors.New("too many redirects")
			}
			return nil
		},
	}
}
