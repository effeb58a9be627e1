package scenarios_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/kubechurn/kubechurn/internal/catalog"
	"github.com/kubechurn/kubechurn/internal/controller/reference"
	"github.com/kubechurn/kubechurn/internal/longtest"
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
		_ = flag.Set("test.skip", "^TestTheSuiteRunsWithoutGinkgo$/^("+strings.Join(leftToLongTests("quick-readd"), "|")+")$")
		// Once every environment has stopped, the harness too must have left nothing. Ginkgo keeps two signal handlers.
		goleak.VerifyTestMain(m,
			goleak.IgnoreAnyFunction("github.com/onsi/ginkgo/v2/internal/interrupt_handler.(*InterruptHandler).registerForInterrupts.func2"),
			goleak.IgnoreAnyFunction("github.com/onsi/ginkgo/v2/internal.RegisterForProgressSignal.func1"))
	}
}

// leftToLongTests names the scenarios that a run of the suite in process skips, unless the long tests are wanted.
func leftToLongTests(but ...string) (names []string) {
	jobs, _ := catalog.Resolve(nil)
	for _, job := range jobs {
		if !longtest.Wanted() && !slices.Contains(but, job.Scenario.Name) {
			names = append(names, regexp.QuoteMeta(job.Scenario.Name))
		}
	}
	return names
}
