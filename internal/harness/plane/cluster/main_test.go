package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	"sigs.k8s.io/yaml"
)

// envCaller turns the test binary into a caller that starts a cluster, describes it and waits to be killed.
const envCaller = "CLUSTER_TEST_CALLER"

var shared *Cluster

func TestMain(m *testing.M) {
	var err error
	if shared, err = Start(context.Background(), Options{Progress: os.Stderr}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	if os.Getenv(envCaller) != "" {
		fmt.Println(shared.PIDs()[0], shared.PIDs()[1], shared.Dir)
		_, _ = os.Stdin.Read(make([]byte, 1))
		os.Exit(1)
	}
	status := m.Run()
	if err := errors.Join(shared.Stop(), goleak.Find()); err != nil {
		fmt.Fprintln(os.Stderr, "after Stop:", err)
		status = 1
	}
	os.Exit(status)
}

func patient(t *testing.T) *WithT {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(waitTimeout)
	g.SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	return g
}

func documents(t *testing.T, text string) []map[string]any {
	t.Helper()
	var all []map[string]any
	for document := range strings.SplitSeq(text, "\n---\n") {
		var parsed map[string]any
		if err := yaml.Unmarshal([]byte(document), &parsed); err != nil {
			t.Fatal(err)
		}
		all = append(all, parsed)
	}
	return all
}

func crd(group, extra string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.` + group + `},
spec: {group: ` + group + `, scope: Namespaced, names: {kind: Widget, plural: widgets}, ` + extra + `
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}},
             {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}]}}`
}
