# kubernetes-sigs/hierarchical-namespaces. HNC_SRC is its checkout, and HNC_BIN its manager.
version: 1
manifests: [{kustomize: $(ENV_HNC_SRC)/config/variants/default-cc}]
processes:
  - name: manager
    workload: hnc-controller-manager
    command: [$(ENV_HNC_BIN), --enable-stackdriver=false]
    metrics: http://127.0.0.1:8080/metrics
tenant:
  join:
    apply: [{apiVersion: hnc.x-k8s.io/v1alpha2, kind: HierarchyConfiguration, metadata: {name: hierarchy}, spec: {parent: default}}]
  probes:
    - name: propagate
      apply: [{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: $(NAME), namespace: default, annotations: {text: $(VALUE)}}}]
      expect:
        object: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: $(NAME), annotations: {text: $(VALUE)}}}
      goneAfter: [leave, delete]
      changes:
        - name: add-rule
          patch: {rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
          expect: {object: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: $(NAME)}, rules: [{resources: [pods]}]}}
