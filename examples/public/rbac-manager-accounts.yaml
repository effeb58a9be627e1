# FairwindsOps/rbac-manager again. A definition names the namespace of a ServiceAccount, so for those every namespace is a tenant.
version: 1
manifests: [$(ENV_RBAC_MANAGER_SRC)/deploy]
processes: [{name: manager, workload: rbac-manager, command: [$(ENV_RBAC_MANAGER_BIN)]}]
tenant:
  join: {}
  probes:
    - name: account
      apply:
        - apiVersion: rbacmanager.reactiveops.io/v1beta1
          kind: RBACDefinition
          metadata: {name: $(NAME)}
          rbacBindings:
            - {name: bot, subjects: [{kind: ServiceAccount, name: $(NAME), namespace: $(NAMESPACE)}], roleBindings: [{clusterRole: view, namespace: $(NAMESPACE)}]}
      expect: {object: {apiVersion: v1, kind: ServiceAccount, metadata: {name: $(NAME)}}}
      goneAfter: [delete]
