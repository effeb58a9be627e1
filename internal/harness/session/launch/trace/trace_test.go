package trace_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"

	"github.com/kubechurn/kubechurn/internal/harness/session/launch/trace"
)

// The traces come from the real runtimes. For Go, the test binary dies in the way that this variable names.
const wayToDie = "TRACE_TEST_DIES_OF"

func TestMain(m *testing.M) {
	switch os.Getenv(wayToDie) {
	case "":
		os.Exit(m.Run())
	case "a nil map":
		writeToNilMap()
	case "a panic that is logged and raised again":
		defer utilruntime.HandleCrash()
		writeToNilMap()
	case "a panic that is recovered":
		utilruntime.ReallyCrash = false
		defer os.Exit(0)
		defer utilruntime.HandleCrash()
		giveUp()
	case "an unlocked mutex":
		unlockTwice()
	case "klog.Fatal":
		klog.Fatal("no way on")
	}
}

var nilMap map[string]int

//go:noinline
func writeToNilMap() { nilMap["a"] = 1 }

//go:noinline
func giveUp() { panic("tenant " + os.Getenv(wayToDie)) }

//go:noinline
func unlockTwice() { new(sync.Mutex).Unlock() }

func outputOf(t *testing.T, program *exec.Cmd) []string {
	t.Helper()
	output, _ := program.CombinedOutput()
	t.Logf("%s", output)
	return strings.Split(string(bytes.TrimSpace(output)), "\n")
}

func scan(lines []string) (causes []trace.Cause) {
	var scanner trace.Scanner
	var reports []trace.Report
	for _, line := range lines {
		reports = append(reports, scanner.Line(line)...)
	}
	for _, r := range append(reports, scanner.Flush()...) {
		r.Frame = r.Frame[strings.LastIndex(r.Frame, "/")+1:]
		causes = append(causes, r.Cause)
	}
	return causes
}

func dyingOf(t *testing.T, way string) []string {
	program := exec.CommandContext(t.Context(), os.Args[0])
	program.Env = append(os.Environ(), wayToDie+"="+way)
	return outputOf(t, program)
}

func TestGoPanicsAreKnownByTheirTypeAndFunction(t *testing.T) {
	fatal := trace.Cause{Exception: "write to a nil map", Frame: "trace_test.writeToNilMap", IsFatal: true}
	logged := trace.Cause{Exception: fatal.Exception, Frame: fatal.Frame}
	for way, want := range map[string][]trace.Cause{
		"a nil map": {fatal},
		"a panic that is logged and raised again": {logged, fatal},
		"a panic that is recovered":               {{Exception: "panic", Frame: "trace_test.giveUp"}},
		"an unlocked mutex":                       {{Exception: "fatal error", Frame: "trace_test.unlockTwice", IsFatal: true}},
	} {
		NewWithT(t).Expect(scan(dyingOf(t, way))).To(Equal(want), way)
	}
	NewWithT(t).Expect(trace.Uncaught(dyingOf(t, "klog.Fatal"))).To(Equal(trace.Cause{Exception: "fatal log entry", Frame: "trace_test.go"}))
}

func TestARaceIsKnownByItsWriterWhicheverAccessCameFirst(t *testing.T) {
	const write, read = "rite at 0x00c0 by goroutine 7:\n  runtime.mapassign()\n      /go/map.go:1 +0x1\n  main.add()\n      /src/main.go:9 +0x1\n\n",
		"ead at 0x00c0 by goroutine 8:\n  main.serve()\n      /src/main.go:20 +0x1\n\n"
	for _, accesses := range []string{"W" + write + "Previous r" + read, "R" + read + "Previous w" + write} {
		lines := strings.Split("==================\nWARNING: DATA RACE\n"+accesses+"==================", "\n")
		NewWithT(t).Expect(scan(lines)).To(ConsistOf(trace.Cause{IsRace: true, Frame: "main.add"}))
	}
}

func TestUncaughtExceptionsAreKnownByTheirTypeAndTheProgramsOwnFrame(t *testing.T) {
	for _, c := range []struct{ program, file, source, exception, frame string }{
		{"python3", "op.py", "def sync(o):\n  return o['spec']\nsync({})", "KeyError", "op.py sync"},
		{"python3", "op.py", "import json\ndef load():\n  json.loads('{')\nload()", "json.decoder.JSONDecodeError", "op.py load"},
		{"python3", "op.py", "def a():\n  try: 1/0\n  except Exception: raise RuntimeError('two\\nlines')\na()", "RuntimeError", "op.py a"},
		{"python3", "op.py", "import sys\nprint('Error: no trace')\nsys.exit(1)", "", ""},
		{"node", "op.js", "function sync(o) { return o.spec.size }\nsync({})", "TypeError", "op.js sync"},
		{"node", "op.js", "async function load() { await 0; require('fs').readFileSync('/no/such') }\nload()", "Error", "op.js load"},
		{"java", "Op.java", "class Op { static void load() { Integer.parseInt(\"x\"); } public static void main(String[] a) { load(); } }", "java.lang.NumberFormatException", "Op.load"},
	} {
		t.Run(c.program+" "+c.exception, func(t *testing.T) {
			if _, err := exec.LookPath(c.program); err != nil {
				t.Skip(err)
			}
			g, file := NewWithT(t), filepath.Join(t.TempDir(), c.file)
			g.Expect(os.WriteFile(file, []byte(c.source), 0o644)).To(Succeed())
			lines := outputOf(t, exec.CommandContext(t.Context(), c.program, file))
			g.Expect(trace.Uncaught(lines)).To(Equal(trace.Cause{Exception: c.exception, Frame: c.frame}))
		})
	}
}
