package scenarios_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/harness"
	"github.com/kubechurn/kubechurn/internal/controller/reference"
	"github.com/kubechurn/kubechurn/scenarios"
)

// This one is not parallel: goleak stops the whole process to read every goroutine, those of other tests too.
func TestReferenceController(t *testing.T) {
	RegisterFailHandler(Fail)
	suite, reporter := GinkgoConfiguration()
	for _, name := range notDue(0) {
		suite.SkipStrings = append(suite.SkipStrings, "under goleak "+name+"$")
	}
	RunSpecs(t, "The built-in suite", suite, reporter)
}

func TestTheSuiteRunsWithoutGinkgo(t *testing.T) {
	g := NewWithT(t)
	path, err := reference.WriteSubject(t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	subject, err := harness.LoadSubject(path)
	g.Expect(err).NotTo(HaveOccurred())
	env, err := harness.Start(t.Context(), harness.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(env.Stop()).To(Succeed()) }()

	scenarios.Test(t, env, inProcessWith(subject))
}

var (
	env                      *harness.Environment
	binary, split, inProcess *harness.Subject
)

var _ = BeforeSuite(func(ctx SpecContext) {
	dir := GinkgoT().TempDir()
	path, err := reference.WriteSubject(dir)
	Expect(err).NotTo(HaveOccurred())

	// The subject files call kubechurn, for which this binary stands in.
	self, err := os.Executable()
	Expect(err).NotTo(HaveOccurred())
	Expect(os.Symlink(self, filepath.Join(dir, "kubechurn"))).To(Succeed())
	GinkgoT().Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))

	binary, err = harness.LoadSubject(path)
	Expect(err).NotTo(HaveOccurred())
	split, err = harness.LoadSubject(filepath.Join(dir, "subject-split.yaml"))
	Expect(err).NotTo(HaveOccurred())
	inProcess = inProcessWith(binary)

	env, err = harness.Start(ctx, harness.Options{Progress: GinkgoWriter})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(env.Stop)
})

func inProcessWith(subject *harness.Subject, flags ...string) *harness.Subject {
	return subject.InProcess(func(ctx context.Context, config *rest.Config) error {
		args := append([]string{"--log-level=error"}, harness.Args(ctx)[1:]...)
		return reference.Run(ctx, config, append(args, flags...))
	})
}

func runNamed(ctx context.Context, subject *harness.Subject, name string) (*harness.Result, error) {
	scenario, err := scenarios.Named(name)
	if err != nil {
		return nil, err
	}
	return env.Run(ctx, subject, scenario)
}

var _ = Describe("The reference controller in process, under goleak", func() {
	scenarios.Specs(func() (*harness.Environment, *harness.Subject) { return env, inProcess })

	It("is caught by goleak when its informers outlive their tenants", func(ctx SpecContext) {
		cycle := []harness.Step{{"join": "team-a"}, {"expect": harness.Step{"served": "team-a", "probes": []string{"route"}}}, {"leave": "team-a"}}
		// Growth in a repeat step would be confirmed by a run with many more cycles.
		scenario, err := harness.NewScenario("churn", slices.Repeat(cycle, 5)...)
		Expect(err).NotTo(HaveOccurred())
		result, err := env.Run(ctx, inProcessWith(binary, "--bug=informer-leak"), scenario)
		Expect(result, err).To(And(harness.Violate(harness.WatchLeak), harness.Violate(harness.GoroutineLeak)))
		Expect(result.String()).To(ContainSubstring("left after 5 removals"))
	})
})

var _ = Describe("The reference controller as a child process", func() {
	if full() {
		scenarios.Specs(func() (*harness.Environment, *harness.Subject) { return env, binary })
		return
	}
	for _, name := range []string{"unlabel-relabel", "restart"} {
		It("passes "+name, func(ctx SpecContext) {
			Expect(runNamed(ctx, binary, name)).To(harness.Pass())
		})
	}
})

var _ = Describe("The reference controller as one process per component", func() {
	It("passes unlabel-relabel", func(ctx SpecContext) {
		Expect(runNamed(ctx, split, "unlabel-relabel")).To(harness.Pass())
	})
})

var _ = Describe("Named", func() {
	It("refuses an unknown name", func() {
		Expect(scenarios.Named("no-such")).Error().To(MatchError(ContainSubstring(`"no-such"`)))
	})
})
