package gather

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

func TestDigestsTellOnlyWhatMatters(t *testing.T) {
	const object = `{
metadata: {name: work-00001, uid: one, resourceVersion: "1", annotations: {made: "2026-01-02T03:04:05Z", attempts: "1", control-plane.alpha.kubernetes.io/leader: first}},
spec: {owner: 0b9f2c1e-aaaa-4bbb-8ccc-0123456789ab, hosts: [a, b], failurePolicy: Fail, password: hunter2, url: db.team-a.svc},
status: {phase: Ready, restarts: 0, observedGeneration: 1, conditions: [{type: Ready, reason: Created}]}}`
	digest := func(text string) map[string]string {
		var parsed unstructured.Unstructured
		NewWithT(t).Expect(yaml.Unmarshal([]byte(text), &parsed.Object)).To(Succeed())
		return digestsOf(digesterFor("team-a", "team-b").read("things", &parsed))
	}
	for edit, matters := range map[[2]string]bool{
		{"work-00001", "work-9zz0a"}: false, {"uid: one", "uid: two"}: false, {"04:05Z", "05:06.7+01:00"}: false, {"aaaa", "ffff"}: false,
		{"[a, b]", "[b, a]"}: false, {"Created", "Adopted"}: false, {"Generation: 1", "Generation: 2"}: false, {`attempts: "1"`, `attempts: "2"`}: false,
		{"leader: first", "leader: second"}: false, {"db.team-a", "db.team-b"}: false, {"db.team-a", "db.team-ab"}: true, {"restarts: 0,", ""}: false, {"restarts: 0", "restarts: 1"}: true,
		{"[a, b]", "[a, b, b]"}: true, {"phase: Ready", "phase: Pending"}: true, {"Policy: Fail", "Policy: Ignore"}: true, {"hunter2", "other"}: true,
	} {
		if differs := !maps.Equal(digest(object), digest(strings.Replace(object, edit[0], edit[1], 1))); differs != matters {
			t.Errorf("%q: want a difference: %t", edit, matters)
		}
	}
	NewWithT(t).Expect(fmt.Sprint(digest(object))).NotTo(ContainSubstring("hunter2"))
}

func TestOnlyASecretsNameAndLabelsCanBeShown(t *testing.T) {
	var secret unstructured.Unstructured
	g := NewWithT(t)
	g.Expect(yaml.Unmarshal([]byte(`{metadata: {name: login, annotations: {applied: hunter2}}, data: {password: hunter2}}`), &secret.Object)).To(Succeed())
	g.Expect(fmt.Sprint(digesterFor("team-a").read("secrets", &secret))).To(And(ContainSubstring("login"), Not(ContainSubstring("hunter2"))))
}

func TestASizeIsNoTime(t *testing.T) {
	for text, want := range map[string]bool{
		"2026-01-02T03:04:05Z": true, fmt.Sprint(time.Now().Unix()): true, fmt.Sprint(time.Now().UnixNano()): true,
		"1073741824": false, "2147483648": false, "12": false,
	} {
		NewWithT(t).Expect(isStamp(text)).To(Equal(want), text)
	}
}

func TestTheNumberOfOthersObjectsDoesNotMatter(t *testing.T) {
	claims := func(sizes ...string) map[string]string {
		var all []history.ObjectContents
		for _, size := range sizes {
			all = append(all, digesterFor("team-a").read("claims", &unstructured.Unstructured{Object: map[string]any{"size": size}}))
		}
		return digestsOfDistinct(all)
	}
	g := NewWithT(t)
	g.Expect(claims("1Gi", "2Gi", "1Gi")).To(Equal(claims("2Gi", "1Gi")))
	g.Expect(claims("1Gi", "1Gi")).NotTo(Equal(claims("2Gi", "1Gi")))
}
