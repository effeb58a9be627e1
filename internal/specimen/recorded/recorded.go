// Package recorded keeps a history of each specimen under each of its scenarios, so that tests can judge them without a
// cluster. `make record` records them again.
package recorded

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"go/build"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/report"
)

// Dir is where the histories are, in the checkout.
func Dir() string {
	_, source, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(source), "testdata")
}

func nameOf(specimen, scenario string) string { return filepath.Join(specimen, scenario+".json.gz") }

// Load reads the history of a specimen under a built-in scenario.
func Load(specimen, scenario string) (*history.History, error) {
	return report.ReadHistory(Dir(), nameOf(specimen, scenario))
}

// Save replaces that history. It leaves out the folders of this machine, which stacks name.
func Save(specimen, scenario string, h *history.History) error {
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	checkout := filepath.Join(Dir(), "..", "..", "..", "..")
	local := strings.NewReplacer(checkout+"/", "", filepath.Join(build.Default.GOPATH, "pkg", "mod")+"/", "", build.Default.GOROOT+"/", "")

	path := filepath.Join(Dir(), nameOf(specimen, scenario))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	zipped, _ := gzip.NewWriterLevel(file, gzip.BestCompression) // The level is valid.
	_, err = local.WriteString(zipped, string(text))
	return errors.Join(err, zipped.Close(), file.Close())
}
