# cybozu-go/accurate, with SubNamespaces. ACCURATE_SRC is its checkout, and ACCURATE_BIN its controller.
version: 1
manifests: [{helm: $(ENV_ACCURATE_SRC)/charts/accurate, namespace: accurate}]
processes:
  - {name: manager, workload: accurate-controller-manager, command: [$(ENV_ACCURATE_BIN)], metrics: "http://127.0.0.1:8080/metrics"}
tenant:
  join: {labels: {accurate.cybozu.com/type: root}}
  probes:
    - name: subnamespace
      apply: [{apiVersion: accurate.cybozu.com/v2, kind: SubNamespace, metadata: {name: $(NAME)}}]
      expect:
        object: {apiVersion: v1, kind: Namespace, metadata: {name: $(NAME), labels: {accurate.cybozu.com/parent: $(NAMESPACE)}}}
      goneAfter: [delete]
      changes: [{name: label, patch: {spec: {labels: {team: red}}}}]
