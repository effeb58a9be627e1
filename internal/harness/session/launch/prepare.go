package launch

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

func (g *Group) prepare(spec subject.Process) (*Process, error) {
	access := g.options.Access[spec.Name]
	kubeconfig := filepath.Join(g.options.Dir, spec.Name+".kubeconfig")
	if err := clientcmd.WriteToFile(kubeconfigFor(access), kubeconfig); err != nil {
		return nil, err
	}
	var x expander
	x.lookup = func(name string) (string, bool) {
		switch name {
		case vars.Kubeconfig:
			return kubeconfig, true
		case vars.Token:
			return access.Token, true
		case vars.CertDir:
			dir, err := g.certDir()
			x.err = cmp.Or(x.err, err)
			return dir, true
		}
		return g.Lookup(name)
	}

	p := &Process{Name: spec.Name, Helper: spec.Helper, Pprof: x.endpoint(spec.Pprof), Metrics: x.endpoint(spec.Metrics), options: g.options}
	p.askReady = g.readiness(spec, x.endpoint(spec.Ready))
	p.log = newLog(spec.Name, g.options.Recorder, secrets(g.options.Access))
	var command []string
	for _, word := range spec.Command {
		command = append(command, x.text(word))
	}
	if spec.Func != nil {
		p.InProcess = newInProcess(spec.Func, access, command, x.lookup, p.log)
		p.spawn = p.InProcess.spawn
		return p, x.err
	}
	env := append(inheritedEnv(), "KUBECONFIG="+kubeconfig, "HOME="+g.tempDir, "TMPDIR="+g.tempDir)
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		env = append(env, name+"="+x.text(spec.Env[name]))
	}
	dir := g.options.Subject.Dir
	program, missing := findProgram(command[0], dir)
	p.detectsRaces = observe.DetectsRaces(program)
	p.spawn = func() (instance, error) {
		if missing != nil {
			return nil, missing
		}
		return child.Start(child.Spec{Command: append([]string{program}, command[1:]...), Env: env, Dir: dir, Output: p.log, Hide: hostCredentials()})
	}
	return p, x.err
}

// readiness returns the policy by which a process counts as ready.
func (g *Group) readiness(spec subject.Process, url *subject.Endpoint) func(context.Context) error {
	switch {
	case url != nil:
		return func(ctx context.Context) error {
			_, err := g.options.HTTP.Fetch(ctx, *url)
			return err
		}
	case spec.ReadyAtOnce:
		return func(context.Context) error { return nil }
	}
	return func(context.Context) error {
		if history.Ask(g.options.Recorder, func(s *history.State) bool { return s.Process(spec.Name).Watching }) {
			return nil
		}
		return errors.New("it has opened no watch")
	}
}

// expander keeps the first error, so that a process's many fields need not each be checked.
type expander struct {
	lookup func(string) (string, bool)
	err    error
}

func (x *expander) text(s string) string {
	expanded, err := vars.Expand(s, x.lookup)
	x.err = cmp.Or(x.err, err)
	return expanded
}

func (x *expander) endpoint(e *subject.Endpoint) *subject.Endpoint {
	if e == nil {
		return nil
	}
	return &subject.Endpoint{URL: x.text(e.URL), Token: x.text(e.Token), Insecure: e.Insecure}
}

func kubeconfigFor(access Access) clientcmdapi.Config {
	const name = "kubechurn"
	return clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: access.URL, CertificateAuthorityData: access.CA}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: access.Token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: access.Namespace}},
		CurrentContext: name,
	}
}

func secrets(access map[string]Access) []string {
	var tokens []string
	for _, a := range access {
		tokens = append(tokens, a.Token)
	}
	return tokens
}
