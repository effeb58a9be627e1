package stranger

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestAnIdleCopyStartsNoPodsAndClaimsNothingOfItsModels(t *testing.T) {
	const (
		jobLabels = "{app: a, controller-uid: u, job-name: j, batch.kubernetes.io/controller-uid: u, batch.kubernetes.io/job-name: j}"
		stored    = "metadata: {name: a, namespace: b, uid: u, resourceVersion: '7', labels: {c: d}, finalizers: [e/f], ownerReferences: [{name: g}]}, status: {phase: Up}"
	)
	for _, c := range []struct{ apiVersion, kind, model, want string }{
		{"v1", "ConfigMap", "data: {a: b}", "data: {a: b}"},
		{"apps/v1", "Deployment", "spec: {replicas: 3, minReadySeconds: 1}", "spec: {replicas: 0, minReadySeconds: 1}"},
		{"apps/v1", "StatefulSet", "spec: {replicas: 3}", "spec: {replicas: 0}"},
		{"apps/v1", "ReplicaSet", "spec: {replicas: 3}", "spec: {replicas: 0}"},
		{"example.com/v1", "Deployment", "spec: {replicas: 3}", "spec: {replicas: 3}"},
		{"apps/v1", "DaemonSet", "spec: {template: {spec: {}}}", "spec: {template: {spec: {nodeSelector: {" + Name + ": 'true'}}}}"},
		{"batch/v1", "CronJob", "spec: {suspend: false}", "spec: {suspend: true}"},
		{
			"batch/v1", "Job", "spec: {manualSelector: false, selector: {matchLabels: {controller-uid: u}}, template: {metadata: {labels: " + jobLabels + "}}}",
			"spec: {suspend: true, template: {metadata: {labels: {app: a}}}}",
		},
		{"v1", "PersistentVolumeClaim", "spec: {volumeName: v, storageClassName: s}", "spec: {storageClassName: s}"},
		{"v1", "PersistentVolume", "spec: {claimRef: {name: c}, storageClassName: s}", "spec: {storageClassName: s}"},
		{
			"v1", "Service", "spec: {clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1], healthCheckNodePort: 30001, ports: [{port: 80, nodePort: 30000}]}",
			"spec: {ports: [{port: 80}]}",
		},
		{"v1", "Service", "spec: {clusterIP: None, clusterIPs: [None]}", "spec: {clusterIP: None, clusterIPs: [None]}"},
	} {
		t.Run(c.kind, func(t *testing.T) {
			g := NewWithT(t)
			parse := func(fields string) *unstructured.Unstructured {
				object := &unstructured.Unstructured{}
				g.Expect(yaml.Unmarshal([]byte("{apiVersion: "+c.apiVersion+", kind: "+c.kind+", "+fields+"}"), object)).To(Succeed())
				return object
			}
			model := parse(stored + ", " + c.model)
			g.Expect(idleCopy(model)).To(Equal(parse("metadata: {name: a, namespace: b}, " + c.want)))
			g.Expect(model).To(Equal(parse(stored+", "+c.model)), "the model stays as it is")
		})
	}
}
