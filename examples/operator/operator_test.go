package main

import (
	"context"
	"os"
	"os/exec"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubechurn/kubechurn/harness"
	"github.com/kubechurn/kubechurn/scenarios"
)

func TestOperator(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Operator")
}

var (
	env               *harness.Environment
	binary, inProcess *harness.Subject
)

// Under `ginkgo -p`, the binary is built once and each worker has its own control plane.
var _ = SynchronizedBeforeSuite(func(ctx SpecContext) {
	output, err := exec.CommandContext(ctx, "go", "build", "-o", "bin/operator", ".").CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
}, func() {
	ctrl.SetLogger(GinkgoLogr)

	var err error
	binary, err = harness.LoadSubject("kubechurn.yaml")
	Expect(err).NotTo(HaveOccurred())
	inProcess = binary.InProcess(func(ctx context.Context, config *rest.Config) error {
		return run(ctx, config, harness.Args(ctx))
	})

	env, err = harness.Start(context.Background(), harness.Options{Progress: GinkgoWriter})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(env.Stop)
})

var _ = Describe("The operator in process", func() { specs(func() *harness.Subject { return inProcess }) })

var _ = Describe("The operator as a binary", func() { specs(func() *harness.Subject { return binary }) })

func specs(subject func() *harness.Subject) {
	runScenario := func(ctx context.Context, name string) (*harness.Result, error) {
		scenario, err := scenarios.Named(name)
		if err != nil {
			return nil, err
		}
		return env.Run(ctx, subject(), scenario)
	}

	if os.Getenv("KUBECHURN_FULL") == "1" {
		scenarios.Specs(func() (*harness.Environment, *harness.Subject) { return env, subject() })
	} else {
		It("passes unlabel-relabel", func(ctx SpecContext) {
			Expect(runScenario(ctx, "unlabel-relabel")).To(harness.Pass())
		})
	}

	It("is caught with the planted bug", func(ctx SpecContext) {
		GinkgoT().Setenv("PLANTED_BUG", "1")
		Expect(runScenario(ctx, "unlabel-relabel")).To(harness.Violate(harness.WatchLeak))
	})

	It("serves a tenant whose namespace is annotated meanwhile", func(ctx SpecContext) {
		annotate := harness.Do("annotate team-a", func(ctx context.Context) error {
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "team-a"}}
			return env.Client().Patch(ctx, namespace, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{"owner":"b"}}}`)))
		})
		isServed := harness.Step{"expect": harness.Step{"served": "team-a"}}
		scenario, err := harness.NewScenario("annotated", harness.Step{"join": "team-a"}, isServed, annotate, isServed)
		Expect(err).NotTo(HaveOccurred())
		Expect(env.Run(ctx, subject(), scenario)).To(harness.Pass())
	})
}
