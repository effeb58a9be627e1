# mittwald/kubernetes-replicator. REPLICATOR_SRC is its checkout, and REPLICATOR_BIN its program.
version: 1
manifests: [{helm: $(ENV_REPLICATOR_SRC)/deploy/helm-chart/kubernetes-replicator, namespace: kube-system}]
processes: [{name: replicator, workload: kubernetes-replicator, command: [$(ENV_REPLICATOR_BIN)]}]
tenant:
  setup:
    - patch: {apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {replicate: "true"}}}
  join: {labels: {replicate: "true"}}
  probes:
    - name: push
      apply:
        - apiVersion: v1
          kind: ConfigMap
          metadata: {name: $(NAME), namespace: default, annotations: {replicator.v1.mittwald.de/replicate-to-matching: replicate=true}}
          data: {text: $(VALUE), colour: red}
      expect: {object: {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)}, data: {text: $(VALUE)}}}
      goneAfter: [leave, delete]
      changes:
        - name: rename-key
          patch: {data: {colour: null, shade: red}}
          expect: {object: {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)}, data: {shade: red}}}
