package explore

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/suite"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/longtest"
	"github.com/kubechurn/kubechurn/internal/specimen"
)

// specimenCommand, as the first argument, turns the test binary into a specimen.
const specimenCommand = "specimen"

// started is the shared control plane, or nil while no test has needed it.
var started *trial.Environment

var shared = sync.OnceValues(func() (_ *trial.Environment, err error) {
	started, err = trial.Start(context.Background(), os.Stderr)
	return started, err
})

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == specimenCommand {
		os.Exit(specimen.Main(os.Args[2:]))
	}
	// The seed makes rapid draw the same cases on every run. -rapid.seed and -rapid.checks can ask for others, and more.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := m.Run()
	if started != nil {
		if err := started.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			status = 1
		}
	}
	os.Exit(status)
}

func specimenSubject(t *testing.T, variant string) *subject.Subject {
	return specimenSubjectFrom(t, specimen.Usual, variant)
}

func specimenSubjectFrom(t *testing.T, file specimen.File, variant string) *subject.Subject {
	g := NewWithT(t)
	path, err := specimen.WriteSubject(t.TempDir(), file)
	g.Expect(err).NotTo(HaveOccurred())
	s, err := subject.Load(path)
	g.Expect(err).NotTo(HaveOccurred())
	self, err := os.Executable()
	g.Expect(err).NotTo(HaveOccurred())
	process := &s.Processes[0]
	process.Command = append([]string{self, specimenCommand, "--variant=" + variant}, process.Command[1:]...)
	process.Env = map[string]string{"GORACE": "atexit_sleep_ms=0"}
	return s
}

func onShared(ctx context.Context, _ int, _ io.Writer, work func(context.Context, *trial.Environment) error) error {
	env, err := shared()
	if err != nil {
		return err
	}
	return work(ctx, env)
}

func explore(ctx context.Context, t *testing.T, options Options, terminal io.Writer) (report *result.Report, dir string) {
	dir = t.TempDir()
	output := suite.Output{Terminal: io.MultiWriter(t.Output(), terminal), Dir: dir, ReplayCommand: func(file string) string { return file }}
	report, err := runOn(ctx, onShared, options, output)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return report, dir
}

// firstFinding explores with nothing but a seed to go by, and returns the shrunk failure.
func firstFinding(t *testing.T, s *subject.Subject) (failed result.Scenario, saved *scenario.Scenario, dir string) {
	g, dir := NewWithT(t), t.TempDir()
	output := suite.Output{Terminal: t.Output(), Dir: dir, ReplayCommand: func(file string) string { return file }}
	report, err := Run(t.Context(), Options{Subject: s, Seed: 1, Plans: 100, Workers: 2}, output)
	g.Expect(err).NotTo(HaveOccurred())
	report.Scenarios = slices.DeleteFunc(report.Scenarios, func(res result.Scenario) bool { return res.Verdict != result.Fail })
	failed, saved = lastFailure(g, report, dir)
	return failed, saved, dir
}

func lastFailure(g *WithT, report *result.Report, dir string) (result.Scenario, *scenario.Scenario) {
	g.Expect(report.ExitCode()).To(Equal(1))
	failed := report.Scenarios[len(report.Scenarios)-1]
	saved, err := scenario.Load(filepath.Join(dir, failed.File))
	g.Expect(err).NotTo(HaveOccurred())
	return failed, saved
}

func TestFindsADuplicateAfterALostResponse(t *testing.T) {
	longtest.Mark(t)
	t.Parallel()
	g, s := NewWithT(t), specimenSubject(t, "duplicate-after-lost-response")
	failed, saved, _ := firstFinding(t, s)

	g.Expect(failed.Violations).To(ConsistOf(HaveField("Check", check.StateDiverged)))
	g.Expect(countSteps(saved.Steps)).To(BeNumerically("<=", 8))
	env, err := shared()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(env.Run(t.Context(), s, saved, trial.Options{})).To(HaveField("Violations", ConsistOf(HaveField("Check", check.StateDiverged))))
}

// The specimen trusts a mark that an earlier process left, so any end of a process can bring that out.
func TestFindsWorkLeftUndoneByAnEarlierProcess(t *testing.T) {
	longtest.Mark(t)
	t.Parallel()
	g := NewWithT(t)
	failed, saved, dir := firstFinding(t, specimenSubject(t, "half-done"))

	g.Expect(failed.Violations).To(ConsistOf(HaveField("Check", check.NotServed)))
	g.Expect(failed.Notes).To(ContainElement(MatchRegexp(`violated not-served in [1-6] of 6 replays`)))
	g.Expect(string(scenario.Print(saved))).To(MatchRegexp(`kill: true|- stop:|- restart:`))
	g.Expect(os.ReadFile(filepath.Join(dir, coverageFile))).To(MatchRegexp(`create secrets +lose kill `))
}

// tripwire calls trip once the text is printed.
type tripwire struct {
	text string
	trip func()
}

func (w tripwire) Write(line []byte) (int, error) {
	if strings.Contains(string(line), w.text) {
		w.trip()
	}
	return len(line), nil
}

func TestACauseIsShrunkOnceAndAnInterruptionKeepsIt(t *testing.T) {
	longtest.Mark(t)
	g := NewWithT(t)
	s := specimenSubject(t, "route-survives")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	interrupt := tripwire{"taken for the same cause", func() { cancel(errors.New("interrupted")) }}
	// A longer run would print no line for each plan.
	report, dir := explore(ctx, t, Options{Subject: s, Seed: 1, Plans: 20, KeepGoing: true}, interrupt)

	g.Expect(report.Error).To(ContainSubstring("interrupted"))
	g.Expect(LoadTraffic(filepath.Join(dir, trafficFile), s)).To(HaveField("Requests", ContainElement(And(HaveField("Verb", "create"), HaveField("Resource", "secrets"), HaveField("Stage", atWork)))))
	again, saved := lastFailure(g, report, dir)
	g.Expect(again.Notes).To(ContainElement("taken for the same cause as 001-cycle"))
	g.Expect(countSteps(saved.Steps)).To(Equal(4))
	g.Expect(os.ReadDir(filepath.Join(dir, "failures"))).To(HaveLen(1))
}
