package launch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubechurn/kubechurn/internal/harness/session/goruntime"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// FileName turns an instance's name into one that is safe in a file name.
func FileName(instance string) string { return strings.ReplaceAll(instance, "#", "+") }

// prepare makes an instance. It goes on with the log of the earlier one of that name, which may be nil.
func (g *Group) prepare(spec subject.Process, name string, replica int, earlier *Process) (*Process, error) {
	access, isIsolated := g.options.Access[name], pod.IsIsolated(spec)
	kubeconfig := filepath.Join(g.options.Dir, FileName(name)+".kubeconfig")
	if err := clientcmd.WriteToFile(kubeconfigFor(access, isIsolated), kubeconfig); err != nil {
		return nil, err
	}
	x := g.expanderFor(spec, replica, map[string]string{vars.Replica: strconv.Itoa(replica), vars.Kubeconfig: kubeconfig, vars.Token: access.Token})
	p := &Process{
		Name: name, replica: replica, Helper: spec.Helper, Pprof: x.endpoint(spec.Pprof), Metrics: x.endpoint(spec.Metrics),
		Spec: spec, Container: g.options.Containers[name], options: g.options, readyURL: x.endpoint(spec.Ready), probes: pod.ProbesOf(spec),
	}
	if p.log = newLog(name, g.options.Recorder, secrets(g.options.Access)); earlier != nil {
		p.log = earlier.log
	}
	if isIsolated {
		p.sandbox = g.sandboxFor(p, x)
	}

	// The command and the environment are read inside the Pod, so from here on a port variable means the Pod's port.
	onHost := x.lookup
	x.lookup = func(variable string) (string, bool) {
		if port := spec.PodPort(variable); port != 0 && strings.HasPrefix(variable, vars.Port) {
			return strconv.Itoa(port), true
		}
		return onHost(variable)
	}
	run := program{Process: p, command: x.texts(spec.Command), args: x.texts(spec.Args), env: map[string]string{}, defaults: g.defaultEnv(p, kubeconfig, replica)}
	for variable, value := range spec.Env {
		run.env[variable] = x.text(value)
	}
	if spec.Func != nil {
		p.InProcess, p.spawn = newInProcess(spec.Func, access, x.lookup, p.log), run.spawnFunction
		return p, x.err
	}
	path, _ := findProgram(run.command[0], g.options.Subject.Dir) // A missing one fails the start.
	p.detectsRaces, p.spawn = goruntime.DetectsRaces(path), run.spawnChild
	if x.err != nil || !isIsolated {
		return p, x.err
	}
	return p, p.sandbox.open()
}

func (g *Group) expanderFor(spec subject.Process, replica int, own map[string]string) *expander {
	x := &expander{}
	x.lookup = func(variable string) (string, bool) {
		if value, isOwn := own[variable]; isOwn {
			return value, true
		}
		if variable == vars.CertDir {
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
	return x
}

// sandboxFor forwards the ports on which the process listens into its Pod, and lets the Pod reach the other ports that
// its command or environment names.
func (g *Group) sandboxFor(p *Process, x *expander) *sandbox {
	s := &sandbox{access: g.options.Access[p.Name], dir: filepath.Join(g.options.Dir, FileName(p.Name)+".sandbox"), tempDir: g.tempDir, ports: g.ports, in: map[int]forward{}}
	s.ownsHTTPSPort = pod.ListensOnHTTPSPort(g.options.Subject, p.Spec)
	if s.address, s.namespace = p.Container.Address(), p.Container.Namespace(); pod.NoClusterNetwork() == nil {
		s.cluster = g.options.Cluster
	}
	variables := p.Spec.PortsToldOf()
	for name := range p.Spec.Ports {
		variables = append(variables, vars.Port+name)
	}
	for _, variable := range variables {
		onHost, _ := strconv.Atoi(x.text("$(" + variable + ")"))
		if g.options.Subject.ListenerOf(variable) == p.Spec.Name {
			s.in[onHost] = forward{variable, cmp.Or(p.Spec.PodPort(variable), onHost)}
		} else {
			s.out = append(s.out, onHost)
		}
	}
	return s
}

func (g *Group) defaultEnv(p *Process, kubeconfig string, replica int) map[string]string {
	env := map[string]string{"HOME": g.tempDir}
	if p.sandbox == nil {
		env["KUBECONFIG"], env["TMPDIR"] = kubeconfig, g.tempDir
	}
	// Many controllers use HOSTNAME as their identity in a leader election.
	if p.Container != nil {
		env["HOSTNAME"] = p.Container.PodName()
	} else if p.Spec.Replicas > 1 {
		env["HOSTNAME"] = fmt.Sprintf("%s-%d", p.Spec.Name, replica)
	}
	return env
}

// expander expands variables and keeps the first error, so that the caller need not check after each field.
type expander struct {
	lookup func(string) (string, bool)
	err    error
}

func (x *expander) text(s string) string {
	expanded, err := vars.Expand(s, x.lookup)
	x.err = cmp.Or(x.err, err)
	return expanded
}

// texts expands each word. A nil list stays nil, which for Args means something other than an empty one.
func (x *expander) texts(words []string) []string {
	expanded := slices.Clone(words)
	for i, word := range words {
		expanded[i] = x.text(word)
	}
	return expanded
}

func (x *expander) endpoint(e *subject.Endpoint) *subject.Endpoint {
	if e == nil {
		return nil
	}
	return &subject.Endpoint{URL: x.text(e.URL), Token: x.text(e.Token), Insecure: e.Insecure}
}

func kubeconfigFor(access Access, inPod bool) clientcmdapi.Config {
	const name = "kubechurn"
	user := &clientcmdapi.AuthInfo{Token: access.Token}
	if inPod {
		user = &clientcmdapi.AuthInfo{TokenFile: filepath.Join(pod.AccountDir, "token")}
	}
	return clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: access.URL, CertificateAuthorityData: access.CA}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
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
