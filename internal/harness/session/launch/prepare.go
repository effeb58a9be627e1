package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

func (g *Group) prepare(spec subject.Process, name string, replica int) (*Process, error) {
	access := g.options.Access[name]
	kubeconfig := filepath.Join(g.options.Dir, strings.ReplaceAll(name, "#", "+")+".kubeconfig")
	if err := clientcmd.WriteToFile(kubeconfigFor(access), kubeconfig); err != nil {
		return nil, err
	}
	var x expander
	x.lookup = func(variable string) (string, bool) {
		switch variable {
		case vars.Replica:
			return strconv.Itoa(replica), true
		case vars.Kubeconfig:
			return kubeconfig, true
		case vars.Token:
			return access.Token, true
		case vars.CertDir:
			dir, err := g.certDir()
			x.err = cmp.Or(x.err, err)
			return dir, true
		}
		return g.lookup(variable, func(listener string) int {
			if listener == spec.Name {
				return replica
			}
			return 1
		})
	}

	p := &Process{Name: name, Helper: spec.Helper, Pprof: x.endpoint(spec.Pprof), Metrics: x.endpoint(spec.Metrics), options: g.options}
	p.askReady = g.readiness(spec, name, x.endpoint(spec.Ready))
	p.log = newLog(name, g.options.Recorder, secrets(g.options.Access))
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

	if spec.Replicas > 1 {
		// Many take their identity in an election from it.
		env = append(env, fmt.Sprintf("HOSTNAME=%s-%d", spec.Name, replica))
	}
	for _, variable := range slices.Sorted(maps.Keys(spec.Env)) {
		env = append(env, variable+"="+x.text(spec.Env[variable]))
	}
	if g.options.TraceAncestors {
		settings := cmp.Or(x.text(spec.Env["GODEBUG"]), os.Getenv("GODEBUG"))
		env = append(env, "GODEBUG="+strings.TrimSuffix(observe.TraceAncestors+","+settings, ","))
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

// readiness returns the policy by which an instance counts as ready. A standby has done all that it will.
func (g *Group) readiness(spec subject.Process, name string, url *subject.Endpoint) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		switch recorder := g.options.Recorder; {
		case spec.ReadyAtOnce, history.Ask(recorder, func(s *history.State) bool { return s.HasStoodBy(name) }):
		case url != nil:
			_, err = g.options.HTTP.Fetch(ctx, *url)
		case !history.Ask(recorder, func(s *history.State) bool { return s.Process(name).Watching }):
			err = errors.New("it has opened no watch")
		}
		return err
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
