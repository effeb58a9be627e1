// Package scenarios runs the built-in suite from Ginkgo or from package testing.
package scenarios

import (
	"context"
	"fmt"
	"testing"

	"github.com/onsi/ginkgo/v2"

	"github.com/kubechurn/kubechurn/harness"
	"github.com/kubechurn/kubechurn/internal/catalog"
)

// Named returns a built-in scenario. `kubechurn list` shows the names. A sweep tries the points that the default suite does.
func Named(name string) (*harness.Scenario, error) {
	path, text, err := catalog.Source(name)
	if err != nil {
		return nil, fmt.Errorf("there is no built-in scenario %q", name)
	}
	sc, err := harness.ParseScenario(path, string(text))
	if err != nil {
		return nil, err
	}
	return sc.Generic(), nil
}

// Specs declares one Ginkgo spec for each scenario of the default suite. Each calls target when it runs,
// so that the environment can come from BeforeSuite. A scenario that does not fit the subject is skipped.
func Specs(target func() (*harness.Environment, *harness.Subject)) {
	ginkgo.GinkgoHelper()
	for _, name := range defaultSuite() {
		ginkgo.It(name, func(ctx context.Context) {
			env, subject := target()
			check(ctx, ginkgo.GinkgoTB(), env, subject, name)
		})
	}
}

// Test runs each scenario of the default suite as a subtest. A scenario that does not fit the subject is skipped.
func Test(t *testing.T, env *harness.Environment, subject *harness.Subject) {
	t.Helper()
	for _, name := range defaultSuite() {
		t.Run(name, func(t *testing.T) { check(t.Context(), t, env, subject, name) })
	}
}

func check(ctx context.Context, t testing.TB, env *harness.Environment, subject *harness.Subject, name string) {
	t.Helper()
	sc, err := Named(name)
	if err != nil {
		t.Fatal(err)
	}
	res, err := env.Run(ctx, subject, sc)
	switch {
	case err != nil:
		t.Fatal(err)
	case res.Verdict == harness.Skipped:
		t.Skip(res.Reason)
	case res.Verdict != harness.Passed:
		t.Fatal(res)
	}
}

// defaultSuite panics only if an embedded file is invalid, which this package's tests rule out.
func defaultSuite() []string {
	jobs, err := catalog.Resolve(nil)
	if err != nil {
		panic(err)
	}
	var names []string
	for _, job := range jobs {
		names = append(names, job.Scenario.Name)
	}
	return names
}
