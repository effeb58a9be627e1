# cybozu-go/accurate, upgraded from its last release. ACCURATE_OLD_SRC and ACCURATE_OLD_BIN are those of that tag.
version: 1
manifests: [{helm: $(ENV_ACCURATE_SRC)/charts/accurate, namespace: accurate}]
processes:
  - name: manager
    workload: accurate-controller-manager
    command: [$(ENV_ACCURATE_BIN)]
    previous:
      command: [$(ENV_ACCURATE_OLD_BIN)]
      manifests: [{helm: $(ENV_ACCURATE_OLD_SRC)/charts/accurate, namespace: accurate}]
tenant:
  join: {labels: {accurate.cybozu.com/type: root}}
  probes:
    - name: subnamespace
      apply: [{apiVersion: accurate.cybozu.com/v2, kind: SubNamespace, metadata: {name: $(NAME)}}]
      expect:
        object: {apiVersion: v1, kind: Namespace, metadata: {name: $(NAME), labels: {accurate.cybozu.com/parent: $(NAMESPACE)}}}
      goneAfter: [delete]
