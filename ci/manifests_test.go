package ci

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
)

func readManifests(g *WithT) (claim corev1.PersistentVolumeClaim, job batchv1.Job) {
	data, err := os.ReadFile("job.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	documents := strings.Split(string(data), "\n---\n")
	g.Expect(documents).To(HaveLen(2))
	g.Expect(yaml.UnmarshalStrict([]byte(documents[0]), &claim)).To(Succeed())
	g.Expect(yaml.UnmarshalStrict([]byte(documents[1]), &job)).To(Succeed())
	return claim, job
}

type warnings []string

func (w *warnings) HandleWarningHeader(_ int, _, text string) { *w = append(*w, text) }

func TestTheAPIServerAcceptsTheJobAsRestricted(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	c, err := cluster.Start(ctx, cluster.Options{Progress: os.Stderr, NoFakes: true})
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(c.Stop()).To(Succeed()) }()
	var warned warnings
	config := rest.CopyConfig(c.Config)
	config.WarningHandler, config.WarningHandlerWithContext = &warned, nil
	client := kubernetes.NewForConfigOrDie(config)

	const namespace = "shards"
	strict := metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict}
	g.Expect(client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: namespace, Labels: map[string]string{"pod-security.kubernetes.io/warn": "restricted"},
	}}, strict)).Error().NotTo(HaveOccurred())

	claim, job := readManifests(g)
	g.Expect(client.CoreV1().PersistentVolumeClaims(namespace).Create(ctx, &claim, strict)).Error().NotTo(HaveOccurred())
	stored, err := client.BatchV1().Jobs(namespace).Create(ctx, &job, strict)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(stored.Spec.CompletionMode).To(HaveValue(Equal(batchv1.IndexedCompletion)))
	g.Expect(stored.Spec.BackoffLimitPerIndex).NotTo(BeNil())
	g.Expect(warned).To(BeEmpty())

	job.Name, job.Spec.Template.Spec.SecurityContext = "lax", nil
	g.Expect(client.BatchV1().Jobs(namespace).Create(ctx, &job, strict)).Error().NotTo(HaveOccurred())
	g.Expect(warned).To(ContainElement(ContainSubstring("restricted")), "the silence above must mean something")
}

func TestEachIndexOfTheJobRunsItsOwnShard(t *testing.T) {
	g := NewWithT(t)
	_, job := readManifests(g)
	container := job.Spec.Template.Spec.Containers[0]
	bin := t.TempDir()
	shell, err := exec.LookPath("sh")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(filepath.Join(bin, "kubechurn"), []byte("#!"+shell+"\necho \"$@\"\n"), 0o755)).To(Succeed())

	shards := int(*job.Spec.Completions)
	for index := range shards {
		cmd := exec.CommandContext(t.Context(), container.Command[0], container.Command[1:]...)
		cmd.Env = []string{"PATH=" + bin, fmt.Sprint("JOB_COMPLETION_INDEX=", index)}
		for _, variable := range container.Env {
			cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
		}
		g.Expect(cmd.CombinedOutput()).To(HaveSuffix("--shard %d/%d --out /reports/shard-%[1]d\n", index+1, shards))
	}
}
