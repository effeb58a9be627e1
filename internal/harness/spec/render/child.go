package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/metrics"
	"strings"
	"syscall"
	"time"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// Templates and kustomizations are programs, and neither library can stop one that runs away. So each is rendered by a
// copy of this executable, which ends itself at these limits.
const (
	maxMemory = 1 << 30
	// maxCPUTime is not time on the clock, so that a busy machine does not reach it sooner.
	maxCPUTime = 30 * time.Second

	// renderCommand, as the only argument, turns the running executable into that copy.
	renderCommand = "kubechurn-render"
)

var errTooMuchMemory = fmt.Errorf("it needs more than the limit of %d GiB of memory: look for a huge loop, or for something that multiplies itself", maxMemory>>30)

// job is what the child process is asked to render: a kustomization's folder, or else a chart.
type job struct {
	Kustomization string
	Chart         *installation
	CPUTime       time.Duration
}

type answer struct {
	Objects []map[string]any
	Error   string
	// MissingChart is the error, if it is of this type.
	MissingChart *MissingChartError
}

// Doing this in init rather than main lets it work inside any test binary.
func init() {
	if len(os.Args) != 2 || os.Args[1] != renderCommand {
		return
	}
	var j job
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		exitWith(nil, err)
	}
	go enforceLimits(j.CPUTime)
	if j.Chart != nil {
		exitWith(j.Chart.render())
	}
	exitWith(build(j.Kustomization))
}

// exitWith prints the answer as the last line, since other packages' init functions may have printed too.
func exitWith(objects []map[string]any, err error) {
	var line []byte
	if err == nil {
		line, err = json.Marshal(answer{Objects: objects})
	}
	if len(line) > yamlfile.MaxManifestSize {
		err = fmt.Errorf("its objects are larger than the limit of %d MiB", yamlfile.MaxManifestSize>>20)
	}
	if err != nil {
		missing, _ := errors.AsType[*MissingChartError](err)
		line, _ = json.Marshal(answer{Error: err.Error(), MissingChart: missing})
	}
	fmt.Printf("\n%s", line)
	syscall.Exit(0) // os.Exit would linger for a second under the race detector
}

func enforceLimits(cpuTime time.Duration) {
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		if metrics.Read(memory); memory[0].Value.Uint64() > maxMemory {
			exitWith(nil, errTooMuchMemory)
		}
		var usage syscall.Rusage
		if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil && time.Duration(usage.Utime.Nano()) > cpuTime {
			exitWith(nil, fmt.Errorf("it needs more than the limit of %s of processor time: look for a huge loop", cpuTime))
		}
	}
}

// run renders the job in a child process, which is a copy of this executable.
func (j job) run() ([]map[string]any, error) {
	self, err := child.Self()
	if err != nil {
		return nil, err
	}
	request, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	var stderr strings.Builder
	cmd := exec.Command(self, renderCommand)
	// The second thread checks the limits while the first copies memory, which cannot be interrupted.
	cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), "GOMAXPROCS=2"), bytes.NewReader(request), &stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, deathOfRenderer(err, stderr.String())
	}
	var a answer
	// This decoder keeps whole numbers as int64, as Kubernetes objects have them.
	if err := utiljson.Unmarshal(output[bytes.LastIndexByte(output, '\n')+1:], &a); err != nil {
		return nil, err
	}
	if a.MissingChart != nil {
		return nil, a.MissingChart
	}
	if a.Error != "" {
		return nil, errors.New(a.Error)
	}
	return a.Objects, nil
}

// deathOfRenderer explains an end without an answer. One huge allocation can fail before the limits are next checked.
func deathOfRenderer(exit error, stderr string) error {
	for line := range strings.Lines(stderr) {
		switch {
		case strings.Contains(line, "out of memory"), strings.Contains(line, "cannot allocate memory"):
			return errors.New("it ran out of memory: look for a huge loop, or for something that multiplies itself")
		case strings.HasPrefix(line, "panic: "), strings.HasPrefix(line, "fatal error: "):
			return fmt.Errorf("the renderer stopped with %s", strings.TrimSpace(line))
		}
	}
	return fmt.Errorf("the renderer stopped: %w", exit)
}
