package reference

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/kubechurn/kubechurn/internal/controller/baseline"
	"github.com/kubechurn/kubechurn/internal/controller/platform"
)

// settings is the flags that Command and Run share.
type settings struct {
	platform.Options
	bug      string
	baseline string
	logLevel slog.Level
	podStub  string
}

func (s *settings) register(flags *pflag.FlagSet) {
	flags.StringVar(&s.bug, "bug", "", "historic bug to run with: "+strings.Join(bugNames(), ", "))
	flags.StringSliceVar(&s.Components, "components", platform.Components(), "components to run in this process")
	flags.StringVar(&s.RouterListen, "router-listen", "127.0.0.1:8888", "`address` of the router")
	flags.StringVar(&s.AdminListen, "admin-listen", "127.0.0.1:8080", "`address` of health, metrics, pprof and the tenant listing")
	flags.StringVar(&s.ExecutorListen, "executor-listen", "127.0.0.1:8889", "`address` of the executor, if the router runs elsewhere")
	flags.StringVar(&s.ExecutorURL, "executor-url", "http://127.0.0.1:8889", "`URL` of the executor, if it runs elsewhere")
	flags.DurationVar(&s.Lifecycle.SyncDeadline, "sync-deadline", 30*time.Second, "how long a tenant's caches may take to sync before it fails")
	flags.DurationVar(&s.Lifecycle.SweepInterval, "sweep-interval", 30*time.Second, "how often all failed tenants are retried")
	flags.DurationVar(&s.ReaperInterval, "reaper-interval", 5*time.Second, "how often idle functions are looked for")
	flags.DurationVar(&s.IdleTimeout, "idle-timeout", 2*time.Minute, "how long a function may go uncalled before it is reaped")
	flags.DurationVar(&s.ColdStartWait, "cold-start-wait", 10*time.Second, "how long a call waits for a pod before it gets 503")
	flags.IntVar(&s.Lifecycle.MaxStarting, "max-starting", 16, "how many tenants may be starting at once")
	flags.TextVar(&s.logLevel, "log-level", slog.LevelInfo, "`level` of the log: debug, info, warn or error")
	flags.StringVar(&s.podStub, "pod-stub", "", "run no controller, but answer at this `address` for its function and builder pods")
	// Only kubechurn bench passes this one, so it is no part of the command's interface.
	flags.StringVar(&s.baseline, "baseline", "", "informer design to run on in place of the library's")
	_ = flags.MarkHidden("baseline")
}

func bugNames() []string {
	var names []string
	for _, bug := range Bugs() {
		names = append(names, bug.Name)
	}
	return names
}

func (s *settings) validate() error {
	errs := []error{
		positive("sync-deadline", s.Lifecycle.SyncDeadline),
		positive("sweep-interval", s.Lifecycle.SweepInterval),
		positive("reaper-interval", s.ReaperInterval),
		positive("idle-timeout", s.IdleTimeout),
		positive("cold-start-wait", s.ColdStartWait),
		positive("max-starting", s.Lifecycle.MaxStarting),
		hostPort("router-listen", s.RouterListen),
		hostPort("admin-listen", s.AdminListen),
		hostPort("executor-listen", s.ExecutorListen),
	}
	if s.podStub != "" {
		errs = append(errs, hostPort("pod-stub", s.podStub))
	}
	if s.bug != "" {
		errs = append(errs, oneOf("bug", s.bug, bugNames()))
	}
	if s.baseline != "" {
		errs = append(errs, oneOf("baseline", s.baseline, baseline.Names()))
	}
	if len(s.Components) == 0 {
		errs = append(errs, oneOf("component", "", platform.Components()))
	}
	for _, component := range s.Components {
		errs = append(errs, oneOf("component", component, platform.Components()))
	}
	if u, err := url.Parse(s.ExecutorURL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		errs = append(errs, fmt.Errorf("--executor-url must be an http or https URL, not %q", s.ExecutorURL))
	}
	return errors.Join(errs...)
}

func oneOf(what, name string, valid []string) error {
	if slices.Contains(valid, name) {
		return nil
	}
	return fmt.Errorf("unknown %s %q: choose from %s", what, name, strings.Join(valid, ", "))
}

func positive[T int | time.Duration](flag string, value T) error {
	if value > 0 {
		return nil
	}
	return fmt.Errorf("--%s must be more than zero, not %v", flag, value)
}

func hostPort(flag, address string) error {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return fmt.Errorf("--%s must be HOST:PORT, not %q", flag, address)
	}
	return nil
}
