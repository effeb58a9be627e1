package launch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"runtime/debug"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/session/goruntime"
)

// InProcess is a controller that runs as a function in this process.
type InProcess struct {
	// Owner labels the function's goroutines. BeforeStart holds the goroutines that existed before it started.
	Owner       goruntime.Owner
	BeforeStart goruntime.Checkpoint

	run    func(context.Context, *rest.Config) error
	access Access
	lookup func(variable string) (string, bool)
	log    io.Writer
	// release ends the redirection of kubeconfig loaders, and is nil until the function first runs. latest is the
	// function's most recent call.
	release func()
	latest  *call
}

// Settings are what a child process would get from its command line.
type Settings struct {
	Args   []string
	Lookup func(variable string) (string, bool)
}

type settingsKey struct{}

// SettingsFrom returns the settings of the in-process subject that was given ctx.
func SettingsFrom(ctx context.Context) (Settings, bool) {
	settings, found := ctx.Value(settingsKey{}).(Settings)
	return settings, found
}

func newInProcess(run func(context.Context, *rest.Config) error, access Access, lookup func(string) (string, bool), log io.Writer) *InProcess {
	return &InProcess{Owner: goruntime.NewOwner(), BeforeStart: goruntime.NewCheckpoint(), run: run, access: access, lookup: lookup, log: log}
}

func (p *InProcess) spawn(args []string) (_ handle, err error) {
	if p.release == nil {
		if p.release, err = redirect(kubeconfigFor(p.access, false)); err != nil {
			return nil, err
		}
	}
	config := &rest.Config{
		Host: p.access.URL, BearerToken: p.access.Token, TLSClientConfig: rest.TLSClientConfig{CAData: p.access.CA},
		// Turn off client-side rate limiting, as controller-runtime's config loader would have.
		QPS:   -1,
		Proxy: func(*http.Request) (*url.URL, error) { return nil, nil },
	}
	ctx, cancel := context.WithCancel(context.WithValue(context.Background(), settingsKey{}, Settings{Args: args, Lookup: p.lookup}))
	c := &call{cancel: cancel, done: make(chan struct{})}
	go p.Owner.Do(ctx, func(ctx context.Context) {
		defer close(c.done)
		defer func() {
			if cause := recover(); cause != nil {
				c.status = "panicked"
				fmt.Fprintf(p.log, "panic: %v\n\n%s", cause, debug.Stack())
			}
		}()
		c.status = fmt.Sprintf("returned %v", p.run(ctx, config))
	})
	p.latest = c
	return c, nil
}

// close ends the redirection once the function has returned. It does not wait for that.
func (p *InProcess) close() {
	release, latest := p.release, p.latest
	if p.release = nil; release == nil {
		return
	}
	select {
	case <-latest.done:
		release()
	default:
		go func() {
			<-latest.done
			release()
		}()
	}
}

// call is one run of the function. It cannot be killed, only asked to return.
type call struct {
	cancel context.CancelFunc
	done   chan struct{}
	status string
}

func (c *call) Done() <-chan struct{} { return c.done }
func (c *call) Status() string        { return c.status }
func (c *call) PIDs() []int           { return nil }
func (c *call) Kill()                 { c.Stop(stopGrace) }

// Stop cancels the context and waits. It adds client-go's longest back-off to the grace, since a function that waits
// for its informers cannot return during one.
func (c *call) Stop(grace time.Duration) bool {
	const reflectorBackOff = time.Minute
	c.cancel()
	select {
	case <-c.done:
		return false
	case <-time.After(grace + reflectorBackOff):
		return true
	}
}
