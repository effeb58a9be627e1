package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

const (
	readdSteps  = leaveSteps + "  - join: team-a\n  - expect: {served: team-a, within: 2s}\n"
	outageSteps = servedSteps + `  - fault: {name: outage, match: {verbs: [create]}, status: 500}
  - work: team-a
  - expect: {fired: outage, for: 1s}
  - heal: outage
  - expect: {served: team-a, within: 5s}
`
)

func TestAPastedWaiverExcusesItsFindingAndNoOtherOfTheCheck(t *testing.T) {
	longtest.Mark(t)
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	file := specimenSubject(t, dir, "stopped-informer-reused")
	putFile(t, filepath.Join(dir, "own", "served.yaml"), servedSteps)
	putFile(t, filepath.Join(dir, "own", "readd.yaml"), readdSteps)
	putFile(t, filepath.Join(dir, "own", "again.yaml"), strings.ReplaceAll(readdSteps, "team-a", "team-b")+"  - leave: team-b\n")
	const run = "run own --subject subject.yaml --parallel 2 --out out"

	output := exits(t, exitViolation, dir, run)
	g.Expect(strings.Count(output, "was not served")).To(Equal(1), output)
	saved := savedReport(t, filepath.Join(dir, "out"))
	g.Expect(saved.Findings).To(HaveEach(And(HaveField("Scenarios", Equal([]string{"readd", "again"})), HaveField("File", "failures/readd.yaml"))))
	g.Expect(saved.Scenarios[0].Violations).To(ContainElement(HaveField("Finding", saved.Findings[0].ID)))

	var pasted string
	for _, printed := range regexp.MustCompile(`Waive: (.*\n)`).FindAllStringSubmatch(output, -1) {
		pasted += printed[1]
	}
	editFile(t, file, "tenant:\n", "waive:\n"+pasted+"tenant:\n")
	g.Expect(exits(t, exitPassed, dir, run)).To(And(ContainSubstring("Waiver: "+saved.Findings[0].ID), Not(ContainSubstring("was not served"))))

	editFile(t, file, "stopped-informer-reused", "write-not-retried")
	putFile(t, filepath.Join(dir, "outage.yaml"), outageSteps)
	g.Expect(exits(t, exitViolation, dir, "run outage.yaml --subject subject.yaml --out out")).To(And(
		MatchRegexp(`manager: create secrets \S+ in team-a under fault outage: 500.*no success since`), ContainSubstring("log of manager: ")))

	g.Expect(exits(t, exitPassed, dir, "explain out --namespace team-a --process manager")).To(MatchRegexp(
		`(?s)^FAIL outage.*STEP +3\. fault outage.*create secrets \S+ in team-a -> 500 \(injected\).* log +manager: .*STEP +6\. heal.*VIOLATION not-served-`))
	g.Expect(exits(t, exitBadInput, dir, "explain out --namespace team-z")).To(ContainSubstring(`no namespace "team-z"`))
	g.Expect(exits(t, exitBadInput, dir, "explain out readd")).To(ContainSubstring("those with one are: outage"))
}

func TestAProbeThatFailsWithoutFaultsIsAFindingAndTheOthersStillRun(t *testing.T) {
	longtest.Mark(t)
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	editFile(t, specimenSubject(t, dir, "per-namespace"), "$(NAME)-echo", "$(NAME)-never", "served: 20s", "served: 10s",
		"tenant:\n", "waive: [{check: not-served, reason: too wide to drop a probe}]\ntenant:\n")
	putFile(t, filepath.Join(dir, "own", "any.yaml"), servedSteps)
	putFile(t, filepath.Join(dir, "own", "echo.yaml"), servedSteps+"  - expect: {served: team-a, probes: [echo]}\n")
	g.Expect(exits(t, exitViolation, dir, "run own --subject subject.yaml --parallel 2 --out out")).To(ContainSubstring("the scenarios ran without it"))
	saved := savedReport(t, filepath.Join(dir, "out"))
	g.Expect(saved.Scenarios).To(HaveExactElements(entry("preflight", result.Fail), entry("any", result.Pass), entry("echo", result.Skipped)))
	g.Expect(saved.Findings).To(ConsistOf(And(HaveField("Check", check.NotServed), HaveField("Summary", HavePrefix("probe echo")))))
	exits(t, exitPassed, dir, "validate out/"+saved.Findings[0].File)
}

func TestHoldKeepsTheFailuresClusterAndSubjectUpUntilInterrupted(t *testing.T) {
	longtest.Mark(t)
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	specimenSubject(t, dir, "stopped-informer-reused")
	putFile(t, filepath.Join(dir, "readd.yaml"), "version: 1\nsteps:\n  - join: team-b\n"+strings.TrimPrefix(readdSteps, "version: 1\nsteps:\n"))
	putFile(t, filepath.Join(dir, "unrun.yaml"), servedSteps)
	held := command(t, dir, strings.Fields("run readd.yaml unrun.yaml --subject subject.yaml --parallel 1 --hold --out out")...).start()
	g.Eventually(held.output, patience).Should(gbytes.Say(`KUBECONFIG=\S+\n`))
	kubeconfig := regexp.MustCompile(`KUBECONFIG=(\S+)`).FindStringSubmatch(string(held.output.Contents()))[1]

	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	g.Expect(err).NotTo(HaveOccurred())
	core := kubernetes.NewForConfigOrDie(config).CoreV1()
	input := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "by-hand", Labels: map[string]string{"echo": "input"}}}
	g.Expect(core.ConfigMaps("team-b").Create(t.Context(), input, metav1.CreateOptions{})).NotTo(BeNil())
	g.Eventually(core.Secrets("team-b").Get, patience).WithArguments(t.Context(), "by-hand-echo", metav1.GetOptions{}).ShouldNot(BeNil())

	g.Expect(held.Process.Signal(os.Interrupt)).To(Succeed())
	status, output := held.finish()
	g.Expect(status).To(Equal(exitViolation), output)
	g.Expect(savedReport(t, filepath.Join(dir, "out"))).To(And(HaveField("Scenarios", ConsistOf(entry("readd", result.Fail))), HaveField("Error", "")))
	g.Expect(kubeconfig).NotTo(BeAnExistingFile())
}

func TestExplainOpensAFolderOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	NewWithT(t).Expect(exits(t, exitPassed, ".", "explain testdata/v1/run")).To(And(
		HavePrefix("FAIL lost"), ContainSubstring("-> no answer (injected)"), ContainSubstring("VIOLATION state-diverged: ")))
}
