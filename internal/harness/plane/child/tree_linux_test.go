package child

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// family prints four process IDs: its own, a child's, a child's in a new session, and an orphan's in a new session.
const family = `echo $$
sleep 600 & echo $!
setsid sh -c 'echo $$; exec sleep 600' &
(setsid sh -c 'echo $$; exec sleep 600' &)
wait`

func awaitFamily(g *WithT, output *Tail) []int {
	g.Eventually(func() []string { return strings.Fields(output.String()) }).Should(HaveLen(4))
	var pids []int
	for field := range strings.FieldsSeq(output.String()) {
		pid, err := strconv.Atoi(field)
		g.Expect(err).NotTo(HaveOccurred())
		pids = append(pids, pid)
	}
	g.Expect(living(pids)).To(Equal(pids))
	return pids
}

func living(pids []int) []int {
	return slices.DeleteFunc(slices.Clone(pids), func(pid int) bool {
		_, alive := inspect(pid)
		return !alive
	})
}

func TestPIDsListsTheFamilyAndNothingElse(t *testing.T) {
	g := setUp(t)
	p, output := script(t, family)
	pids := awaitFamily(g, output)
	g.Eventually(p.PIDs).Should(ConsistOf(pids))
	g.Expect(p.PIDs()[0]).To(Equal(pids[0]))
	g.Expect(scannedChildren()(pids[0])).To(HaveLen(2))
	g.Expect(scannedChildren()(pids[0])).To(ConsistOf(listedChildren(pids[0])))
}

func TestNoDescendantSurvives(t *testing.T) {
	for name, end := range map[string]func(*WithT, *Process){
		"Kill": func(_ *WithT, p *Process) { p.Kill() },
		"Stop": func(g *WithT, p *Process) { g.Expect(p.Stop(time.Minute)).To(BeFalse()) },
		"Kill after a crash": func(g *WithT, p *Process) {
			g.Expect(syscall.Kill(p.pid, syscall.SIGKILL)).To(Succeed())
			g.Eventually(p.Done()).Should(BeClosed())
			g.Eventually(p.PIDs).Should(HaveLen(3))
			p.Kill()
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := setUp(t)
			p, output := script(t, family)
			pids := awaitFamily(g, output)
			end(g, p)
			g.Expect(living(append(pids, p.watchdog))).To(BeEmpty())
		})
	}
}

func TestNoDescendantSurvivesAKilledCaller(t *testing.T) {
	g := setUp(t)
	var output Tail
	caller := exec.Command(os.Args[0])
	caller.Env, caller.Stdout = append(os.Environ(), envScript+"="+family), &output
	g.Expect(caller.Start()).To(Succeed())
	defer func() { _ = caller.Process.Kill() }()
	pids := awaitFamily(g, &output)
	watchdog, _ := inspect(pids[0])

	g.Expect(caller.Process.Kill()).To(Succeed())
	g.Expect(caller.Wait()).To(MatchError("signal: killed"))
	g.Eventually(living).WithArguments(append(pids, watchdog)).Should(BeEmpty())
}

func TestAProcessDiesWithItsWatchdog(t *testing.T) {
	g := setUp(t)
	p, _ := script(t, "exec sleep 600")
	g.Expect(syscall.Kill(p.watchdog, syscall.SIGKILL)).To(Succeed())
	g.Eventually(p.Done()).Should(BeClosed())
	g.Expect(p.Status()).To(Equal("killed with its watchdog"))
	g.Eventually(living).WithArguments([]int{p.pid}).Should(BeEmpty())
}

func TestTimerSlackIsSetOnlyWhereItIsAskedFor(t *testing.T) {
	g := setUp(t)
	slackWith := func(slack time.Duration) string {
		output := &Tail{}
		p, err := Start(Spec{Command: []string{"cat", "/proc/self/timerslack_ns"}, Output: output, TimerSlack: slack})
		g.Expect(err).NotTo(HaveOccurred())
		defer p.Kill()
		g.Eventually(p.Done()).Should(BeClosed())
		return output.String()
	}
	usual := slackWith(0)
	g.Expect(slackWith(3 * time.Millisecond)).To(Equal("3000000\n"))
	g.Expect(slackWith(0)).To(Equal(usual))
}
