package trial

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/longtest"
)

func TestRunningOutOfDescriptorsIsNeverTheSubjectsFailure(t *testing.T) {
	longtest.Mark(t)
	g, s := NewWithT(t), specimenSubject(t, "per-namespace")
	// The shared control plane could not be cleaned up after this.
	env, err := Start(t.Context(), nil)
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(env.Stop()).To(Succeed()) }()
	g.Expect(env.Prepare(t.Context(), s)).Error().NotTo(HaveOccurred())

	open, err := os.ReadDir("/dev/fd")
	g.Expect(err).NotTo(HaveOccurred())
	var usual syscall.Rlimit
	g.Expect(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual)).To(Succeed())
	// The subject is a Go program, and raises its own limit again.
	low := syscall.Rlimit{Cur: uint64(len(open)) + 40, Max: usual.Max}
	g.Expect(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &low)).To(Succeed())
	defer func() { g.Expect(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual)).To(Succeed()) }()

	var tenants []string
	for i := range 60 {
		tenants = append(tenants, fmt.Sprint("team-", i))
	}
	steps := parseSteps(t, fmt.Sprintf("[{join: [%s]}, {expect: {served: [%[1]s]}}]", strings.Join(tenants, ", ")))
	// Over HTTP/1.1, each watch takes a connection.
	res, err := env.Run(t.Context(), s, steps, Options{HTTP1: true})
	g.Expect(err).To(MatchError(HavePrefix("kubechurn itself has too many open files: its limit is %d,", low.Cur)))
	g.Expect(res.Violations).To(BeEmpty())
}
