package trial

import (
	"cmp"
	"context"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

func TestACopyIsDueWhileItsSourceExists(t *testing.T) {
	g, s := NewWithT(t), specimenSubject(t, "copying")
	g.Expect(play(t, s, Options{}, `[{join: team-a}, {expect: {served: team-a}}, {delete: team-a}, {join: team-a}, {expect: {served: team-a}}]`)).To(verdict(result.Pass, ""))
	for _, name := range []string{"recreate-during-gap", "leave-beside-member", "outsider-ignored"} {
		g.Expect(playBuiltin(t, s, name)).To(verdict(result.Pass, ""), name)
	}
}

const announcerFile = `version: 1
processes: [{name: manager, command: [unused], ready: none}]
tenant:
  join: {labels: {tenant: "true"}}
  probes:
    - name: announce
      apply: [{apiVersion: v1, kind: ConfigMap, metadata: {name: notice, namespace: HOME}, data: {text: $(NAME)}}]
      expect: {object: {apiVersion: v1, kind: Secret, metadata: {name: notice, labels: {text: $(NAME)}}}}
timeouts: {served: 20s, quiet: 200ms}
`

// announcer keeps each tenant's Secret labelled with the text of the ConfigMap in home, or else in the tenant.
func announcer(t *testing.T, home string) *subject.Subject {
	s, err := subject.Parse("announcer.yaml", t.TempDir(), []byte(strings.Replace(announcerFile, "HOME", cmp.Or(home, "$(NAMESPACE)"), 1)))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	s.Processes[0].Func = func(ctx context.Context, config *rest.Config) error {
		core := kubernetes.NewForConfigOrDie(config).CoreV1()
		for poll.Sleep(ctx, 20*time.Millisecond) == nil {
			tenants, _ := core.Namespaces().List(ctx, metav1.ListOptions{LabelSelector: "tenant"})
			for _, tenant := range tenants.Items {
				if notice, err := core.ConfigMaps(cmp.Or(home, tenant.Name)).Get(ctx, "notice", metav1.GetOptions{}); err == nil {
					_, _ = core.Secrets(tenant.Name).Apply(ctx, apply.Secret("notice", tenant.Name).WithLabels(notice.Data), metav1.ApplyOptions{FieldManager: "test"})
				}
			}
		}
		return nil
	}
	return s
}

func TestLaterWorkReplacesAnInputWithAFixedName(t *testing.T) {
	longtest.Mark(t)
	for _, home := range []string{"", "default"} {
		s := announcer(t, home)
		for _, name := range []string{"unlabel-relabel", "leave-beside-member"} {
			NewWithT(t).Expect(playBuiltin(t, s, name)).To(verdict(result.Pass, ""), "%s with the input in %q", name, home)
		}
	}
}

func TestAMemberIsOwedWhatWasGivenForAnother(t *testing.T) {
	s := specimenSubject(t, "copied-once")
	NewWithT(t).Expect(play(t, s, Options{}, `[{join: [team-a, team-b]}, {expect: {served: team-b}}, {expect: {served: team-a}},
  {delete: team-a}, {join: team-a}, {expect: {served: team-a, within: 2s}}]`).Violations).To(ConsistOf(
		HaveField("Evidence", ContainElement(ContainSubstring("an input that all members share")))))
}
