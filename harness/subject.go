package harness

import (
	"context"
	"os"
	"slices"
	"strconv"

	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Subject is a controller under test. It never changes, and an environment runs its preflight only once.
type Subject struct {
	subject *subject.Subject
	// file is set while the command could run the same subject from it.
	file string
}

// LoadSubject reads a subject file.
func LoadSubject(path string) (*Subject, error) {
	s, err := subject.Load(path)
	if err != nil {
		return nil, err
	}
	return &Subject{subject: s, file: path}, nil
}

// ParseSubject reads the text of a subject file, with paths relative to the working directory.
func ParseSubject(text string) (*Subject, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	s, err := subject.Parse("subject", dir, []byte(text))
	if err != nil {
		return nil, err
	}
	return &Subject{subject: s}, nil
}

// InProcess returns the subject with a function in place of its processes, helpers aside. The function runs a
// controller until its context ends, and is called anew for each scenario and restart, but never while an earlier call
// still runs. It takes over the first such process's name, ServiceAccount, arguments and endpoints, if the file has
// one, but not its environment.
//
// Its goroutines, and only those, are checked with goleak after removals and when it has returned. Its descriptors are
// not checked, and a panic outside its own goroutine ends the test binary.
func (s *Subject) InProcess(controller func(ctx context.Context, config *rest.Config) error) *Subject {
	process := subject.Process{Name: "controller"}
	if underTest := s.subject.UnderTest(); len(underTest) > 0 {
		process = underTest[0]
	}
	process.Func, process.Replicas = controller, 0
	changed := *s.subject
	changed.Processes = append(slices.DeleteFunc(slices.Clone(changed.Processes), func(p subject.Process) bool { return !p.Helper }), process)
	return &Subject{subject: &changed}
}

// WithProbe returns the subject with one more probe, or with another in place of the one of that name.
// Each piece of work applies the inputs, YAML documents in which $(NAME) is fresh. isDone is then asked, with that
// name, until it returns true. It may be called from several goroutines, and an error from it means "cannot tell yet".
func (s *Subject) WithProbe(name, inputs string, isDone func(ctx context.Context, namespace, name string) (bool, error)) (*Subject, error) {
	objects, err := subject.ParseInputs("probe "+name, []byte(inputs))
	if err != nil {
		return nil, err
	}
	changed := s.subject.WithoutProbes([]string{name})
	changed.Tenant.Probes = append(changed.Tenant.Probes, subject.Probe{Name: name, Apply: objects, Expect: subject.Expectation{Func: isDone}})
	return &Subject{subject: changed}, nil
}

// Args returns, inside a function given to [Subject.InProcess], the arguments of the process that it stands for,
// with their variables expanded.
func Args(ctx context.Context) []string {
	settings, _ := launch.SettingsFrom(ctx)
	return settings.Args
}

// Port returns, inside a function given to [Subject.InProcess], the value of $(PORT_name). Elsewhere it returns 0.
func Port(ctx context.Context, name string) int {
	settings, found := launch.SettingsFrom(ctx)
	if !found {
		return 0
	}
	text, _ := settings.Lookup("PORT_" + name)
	port, _ := strconv.Atoi(text)
	return port
}
