// Package specimen holds small controllers for testing the harness: correct ones that it must pass, and defective ones
// that it must catch.
//
// All but those of the packages operator, app and site do one job. A namespace labelled example.com/tenant=true is a
// tenant. For each ConfigMap labelled echo=input there, they keep a Secret NAME-echo, and answer 200 on
// /t/NAMESPACE/NAME. Those that copy take their inputs from the namespace default.
//
// A specimen is a list of parts, each of which swaps or wraps a hook of one controller. Files named base_* hold the
// ways to follow the API server, correct_* further behaviour that is fine, and defect_* one mistake each.
package specimen

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/connrotation"

	"github.com/kubechurn/kubechurn/internal/specimen/app"
	"github.com/kubechurn/kubechurn/internal/specimen/operator"
	"github.com/kubechurn/kubechurn/internal/specimen/site"
)

// shutdownGrace bounds the wait for reflectors, which sleep out their back-off even when cancelled.
const shutdownGrace = time.Second

// Main runs a specimen against $KUBECONFIG, or else in its Pod, until SIGTERM or SIGINT, and returns the exit status.
// The arguments are those of Run.
func Main(args []string) int {
	if err := runProcess(args); err != nil {
		fmt.Fprintln(os.Stderr, "specimen:", err)
		return 1
	}
	return 0
}

func runProcess(args []string) error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	done := make(chan error, 1)
	go func() { done <- Run(ctx, config, args) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(shutdownGrace):
		return nil
	}
}

// Run runs a specimen until ctx ends. The arguments, without a program name, are --variant NAME (from Catalogue;
// default per-namespace), --listen ADDRESS and, for a webhook, --webhook ADDRESS and --certificates FOLDER. Those of
// package site also take --health ADDRESS and --previous. A correct specimen leaves no goroutine or connection behind.
func Run(ctx context.Context, config *rest.Config, args []string) error {
	given, err := parseFlags(args)
	if err != nil {
		return err
	}
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = 200, 400
	for _, o := range operators {
		if o.Name == given.variant {
			return operator.Run(ctx, config, o.mistakes)
		}
	}
	for _, a := range apps {
		if a.Name == given.variant {
			return app.Run(ctx, config, given.listen, a.habits)
		}
	}
	for _, s := range sites {
		if s.Name == given.variant {
			s.habits.Previous = given.isPrevious
			return site.Run(ctx, config, given.listen, given.health, s.habits)
		}
	}
	parts, err := partsOf(given.variant)
	if err != nil {
		return err
	}
	defer trackConnections(config).CloseAll()

	c, err := newController(ctx, config)
	if err != nil {
		return err
	}
	defer c.stop(nil)
	c.settings = given
	for _, fit := range parts {
		fit(c)
	}
	listener, err := net.Listen("tcp", given.listen)
	if err != nil {
		return err
	}
	c.run(listener)
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(c.ctx)
}

type settings struct {
	variant, listen, health, webhook, certificates string
	isPrevious                                     bool
}

func parseFlags(args []string) (given settings, err error) {
	flags := flag.NewFlagSet("specimen", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&given.variant, "variant", "per-namespace", "which specimen to run")
	flags.StringVar(&given.listen, "listen", "127.0.0.1:0", "where to serve HTTP")
	flags.StringVar(&given.health, "health", "127.0.0.1:0", "where a site serves /readyz")
	flags.BoolVar(&given.isPrevious, "previous", false, "run a site as the release before")
	flags.StringVar(&given.webhook, "webhook", "127.0.0.1:0", "where to serve a webhook")
	flags.StringVar(&given.certificates, "certificates", "", "the folder with the webhook's tls.crt and tls.key")
	if err := flags.Parse(args); err != nil {
		return given, err
	}
	if flags.NArg() > 0 {
		return given, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	return given, nil
}

// trackConnections lets Run close its connections, including those that are not yet idle.
func trackConnections(config *rest.Config) *connrotation.Dialer {
	dial := config.Dial
	if dial == nil {
		dial = (&net.Dialer{Timeout: 30 * time.Second}).DialContext
	}
	dialer := connrotation.NewDialer(dial)
	config.Dial = dialer.DialContext
	return dialer
}

// run returns when the controller's context has ended and its goroutines have exited.
func (c *controller) run(listener net.Listener) {
	server := &http.Server{Handler: c.endpoints(), ReadHeaderTimeout: 10 * time.Second}
	c.group.Go(func() { c.stop(server.Serve(listener)) })
	if c.mayStart() {
		c.group.Go(c.followNamespaces)
		for _, task := range c.background {
			c.group.Go(task)
		}
	}
	<-c.ctx.Done()
	_ = server.Close()
	c.group.Wait()
}
