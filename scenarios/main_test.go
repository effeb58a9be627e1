package scenarios_test

import (
	"context"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/kubechurn/kubechurn/internal/catalog"
	"github.com/kubechurn/kubechurn/internal/controller/reference"
	"github.com/kubechurn/kubechurn/internal/specimen"
)

// The test binary stands in for the subjects' programs, so that they are built with the race detector too.
func TestMain(m *testing.M) {
	switch append(os.Args, "")[1] {
	case "specimen":
		os.Exit(specimen.Main(os.Args[2:]))
	case "controller":
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		command := reference.Command()
		command.SetArgs(os.Args[2:])
		err := command.ExecuteContext(ctx)
		stop()
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	default:
		// scenarios.Test has no filter of its own. The command line, which is parsed later, can set another.
		_ = flag.Set("test.skip", "^TestTheSuiteRunsWithoutGinkgo$/^("+strings.Join(notDue(1), "|")+")$")
		// Once every environment has stopped, the harness too must have left nothing. Ginkgo keeps two signal handlers.
		goleak.VerifyTestMain(m,
			goleak.IgnoreAnyFunction("github.com/onsi/ginkgo/v2/internal/interrupt_handler.(*InterruptHandler).registerForInterrupts.func2"),
			goleak.IgnoreAnyFunction("github.com/onsi/ginkgo/v2/internal.RegisterForProgressSignal.func1"))
	}
}

func full() bool { return os.Getenv("KUBECHURN_FULL") == "1" }

// isDue picks one in every so many of a long list. Which ones depends on KUBECHURN_PART, which CI sets to the commit.
func isDue(i, every int) bool {
	return full() || (int(crc32.ChecksumIEEE([]byte(os.Getenv("KUBECHURN_PART")))>>1)+i)%every == 0
}

// inCI is true where a part of the long tests is wanted too.
func inCI() bool { return full() || os.Getenv("KUBECHURN_PART") != "" }

// notDue names the scenarios that a run of the suite in process leaves to others. Each offset has another part.
func notDue(offset int) (names []string) {
	jobs, _ := catalog.Resolve(nil)
	for i, job := range jobs {
		if !isDue(i+offset, 16) {
			names = append(names, regexp.QuoteMeta(job.Scenario.Name))
		}
	}
	return names
}
