// Package imports_test holds the rules on which code may depend on which.
package imports_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/kubechurn/kubechurn/"

// Patterns name a package and all below it.
var (
	harnessCode    = []string{"harness", "internal/harness", "fakes", "internal/fakes"}
	controllerCode = []string{"controller", "internal/controller"}
	testSupport    = []string{"internal/controller/testkit"}
	variants       = []string{"internal/controller/historic", "internal/controller/baseline", "internal/controller/stock"}
)

const ginkgo = "github.com/onsi/ginkgo/v2"

type goPackage struct {
	ImportPath, Dir string
	GoFiles, Deps   []string
}

// packages lists the module without its tests. Deps holds indirect imports too.
func packages(t *testing.T) []goPackage {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-json=ImportPath,Dir,GoFiles,Deps", "./...")
	list.Dir, list.Stderr = filepath.Join("..", ".."), os.Stderr
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	var all []goPackage
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		all = append(all, p)
	}
	return all
}

func within(path string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return strings.HasPrefix(strings.TrimPrefix(path, module)+"/", pattern+"/")
	})
}

// choose reads the files of the packages that it returns, so that go test does not cache a verdict on older code.
func choose(t *testing.T, all []goPackage, patterns, except []string) map[*goPackage][]byte {
	t.Helper()
	chosen := map[*goPackage][]byte{}
	for _, p := range all {
		if !within(p.ImportPath, patterns) || within(p.ImportPath, except) {
			continue
		}
		_, _ = os.ReadDir(p.Dir)
		for _, file := range p.GoFiles {
			source, err := os.ReadFile(filepath.Join(p.Dir, file))
			if err != nil {
				t.Fatal(err)
			}
			chosen[&p] = append(chosen[&p], source...)
		}
	}
	if len(chosen) == 0 {
		t.Fatalf("no package is within %v, so the rule checks nothing", patterns)
	}
	return chosen
}

func TestImportRules(t *testing.T) {
	all := packages(t)
	for _, rule := range []struct {
		code, except, mustNotImport []string
		because                     string
	}{
		{harnessCode, nil, slices.Concat(controllerCode, []string{"internal/specimen"}),
			"the harness must judge our controllers as it judges anyone's"},
		{controllerCode, testSupport, slices.Concat(harnessCode, testSupport),
			"a controller must not know that it is being tested"},
		{controllerCode, testSupport, []string{"sigs.k8s.io/controller-runtime/pkg/envtest", ginkgo, "github.com/onsi/gomega"},
			"production code must not link test machinery"},
		{controllerCode, slices.Concat(testSupport, variants, []string{"internal/controller/reference"}), variants,
			"a variant replaces a part from outside, so that production code has no switch for bugs"},
		{[]string{"internal/harness/model", "internal/harness/history"}, []string{"internal/harness/history/live"},
			[]string{"internal/harness/history/live", "internal/harness/spec", "internal/harness/session", "internal/harness/check", "k8s.io", "sigs.k8s.io", "net", "os/exec"},
			"the model is a pure fold over a history, and has no client"},
		{[]string{"internal/harness/check"}, nil, []string{"internal/harness/spec", "internal/harness/session", "internal/harness/gather", "k8s.io"},
			"a verdict depends on the history alone"},
		{[]string{"internal/harness/run", "internal/harness/preflight", "internal/harness/gather"}, nil, []string{"internal/harness/campaign", "internal/harness/report"},
			"recording knows nothing of other runs, or of how results are shown"},
		{[]string{"internal/harness/session"}, nil, []string{"internal/harness/gather", "internal/harness/run"},
			"collectors and steps are built on a session, which runs a subject whether or not anything measures it"},
		{[]string{"cmd"}, nil, []string{ginkgo},
			"Ginkgo registers flags and adds to the binary"},
		{[]string{"internal/specimen"}, []string{"internal/specimen/recorded"}, slices.Concat(harnessCode, controllerCode),
			"specimens are independent evidence only if they share no code with either side"},
	} {
		for p := range choose(t, all, rule.code, rule.except) {
			if at := slices.IndexFunc(p.Deps, func(dep string) bool { return within(dep, rule.mustNotImport) }); at >= 0 {
				t.Errorf("%s depends on %s: %s", p.ImportPath, p.Deps[at], rule.because)
			}
		}
	}
}

// A pattern that a rename has emptied would forbid nothing.
func TestTheRulesSeeWhereBothSidesMeet(t *testing.T) {
	for p := range choose(t, packages(t), []string{"cmd/kubechurn"}, nil) {
		for _, pattern := range slices.Concat(controllerCode, variants, []string{"internal/harness", "internal/fakes"}) {
			if !slices.ContainsFunc(p.Deps, func(dep string) bool { return within(dep, []string{pattern}) }) {
				t.Errorf("%s does not seem to depend on %s", p.ImportPath, pattern)
			}
		}
	}
}

// The model needs time.Duration, so the import of time cannot be forbidden.
func TestTheModelHasNoClock(t *testing.T) {
	clock := regexp.MustCompile(`\btime\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|Time)\b|"context"|"math/rand`)
	for p, source := range choose(t, packages(t), []string{"internal/harness/model", "internal/harness/history"}, []string{"internal/harness/history/live"}) {
		if use := clock.Find(source); use != nil {
			t.Errorf("%s uses %s: the model must give the same answer whenever a history is replayed", p.ImportPath, use)
		}
	}
}

func TestTheHarnessKnowsNothingOfFission(t *testing.T) {
	// Its name, the routes of its pods, and their answer.
	fission := regexp.MustCompile(`(?i)fission|/specialize\b|[" ]/build\b|function=`)
	for p, source := range choose(t, packages(t), harnessCode, nil) {
		if mention := fission.Find(source); mention != nil {
			t.Errorf("%s mentions %q: what the harness knows of a controller must come from its subject file", p.ImportPath, mention)
		}
	}
}
