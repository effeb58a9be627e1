# FairwindsOps/rbac-manager. RBAC_MANAGER_SRC is its checkout, and RBAC_MANAGER_BIN its manager.
version: 1
manifests: [$(ENV_RBAC_MANAGER_SRC)/deploy]
processes:
  - {name: manager, workload: rbac-manager, command: [$(ENV_RBAC_MANAGER_BIN)], metrics: "http://127.0.0.1:8042/metrics"}
tenant:
  join: {labels: {team: dev}}
  probes:
    - name: binding
      apply:
        - apiVersion: rbacmanager.reactiveops.io/v1beta1
          kind: RBACDefinition
          metadata: {name: $(NAME)}
          rbacBindings:
            - {name: dev, subjects: [{kind: User, name: $(VALUE)}], roleBindings: [{clusterRole: view, namespaceSelector: {matchLabels: {team: dev}}}]}
      expect:
        object: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: $(NAME)-dev-view}, subjects: [{name: $(VALUE)}]}
      goneAfter: [leave, delete]
      restoredAfter: [delete, edit]
      changes:
        - name: edit-role
          patch:
            rbacBindings:
              - {name: dev, subjects: [{kind: User, name: $(VALUE)}], roleBindings: [{clusterRole: edit, namespaceSelector: {matchLabels: {team: dev}}}]}
          expect: {object: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: $(NAME)-dev-edit}}}
