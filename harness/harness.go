package harness

import (
	"context"
	"errors"
	"io"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubechurn/kubechurn/internal/catalog"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/secret"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Options configure an environment. The zero value is fine.
type Options struct {
	// Scheme is used by [Environment.Client]. The default has Kubernetes' own types.
	Scheme *runtime.Scheme
	// CRDs lists files and folders of CRDs to install for every subject, beside those that its own file lists.
	CRDs []string
	// Progress is told of the slow steps of a first run, which fetches the control plane. The default discards them.
	Progress io.Writer
	// Out is a folder, as for the command's --out. It gets each run's logs, history and replay file as that ends, and
	// the reports at [Environment.Stop]. Each environment needs its own. The default saves nothing.
	Out string
}

// Environment is a private control plane. It never talks to any other cluster, whatever KUBECONFIG says.
// It runs one scenario at a time, so start one for each parallel process of a suite.
type Environment struct {
	env    *trial.Environment
	client client.Client
	// folder is nil without Options.Out.
	folder *folder
}

// Start starts a control plane, first fetching its binaries if need be. Cancelling ctx abandons the start,
// and does not stop an environment that has started.
func Start(ctx context.Context, options Options) (*Environment, error) {
	crds, err := subject.LoadCRDs("Options.CRDs", options.CRDs)
	if err != nil {
		return nil, err
	}
	env, err := trial.Start(ctx, options.Progress)
	if err != nil {
		return nil, err
	}
	e := &Environment{env: env}
	if _, err = env.Cluster.Install(ctx, crds, nil); err == nil {
		e.client, err = client.New(env.Cluster.Config, client.Options{
			// Without a logger of its own, the client complains if the caller has set no global one.
			Scheme: options.Scheme, Mapper: env.Cluster.Mapper, Log: logr.New(log.NullLogSink{}),
		})
	}
	if err == nil && options.Out != "" {
		e.folder, err = openFolder(options.Out, env.Cluster.Version)
	}
	if err != nil {
		return nil, errors.Join(err, env.Stop())
	}
	return e, nil
}

// Run runs the scenario against a fresh copy of the subject, and leaves a clean cluster. What the subject did wrong is
// in the result. An error means trouble with the environment, or a subject that cannot serve one tenant without faults.
func (e *Environment) Run(ctx context.Context, s *Subject, sc *Scenario) (*Result, error) {
	if len(s.subject.UnderTest()) == 0 {
		return nil, errors.New("the subject has no processes under test: list them in its file, or call InProcess")
	}
	if err := s.subject.Accepts(sc.scenario); err != nil {
		return nil, err
	}
	res, err := e.env.Run(ctx, s.subject, sc.scenario, trial.Options{Generic: sc.generic, Share: catalog.DefaultShare(sc.scenario)})
	if res, err = secret.MaskedCopy(res), secret.MaskError(err); e.folder != nil {
		err = e.folder.add(s, sc.scenario, &res, err)
	}
	if err != nil {
		return nil, err
	}
	return newResult(res), nil
}

// Config is an administrator's access to the API server, which no fault reaches and no check sees.
func (e *Environment) Config() *rest.Config { return rest.CopyConfig(e.env.Cluster.Config) }

// Client uses [Environment.Config] and [Options.Scheme].
func (e *Environment) Client() client.Client { return e.client }

// Stop stops the control plane, removes its files, and writes the reports in [Options.Out].
func (e *Environment) Stop() error {
	if e.folder == nil {
		return e.env.Stop()
	}
	return errors.Join(e.env.Stop(), e.folder.finish())
}
