# projectcapsule/capsule. CAPSULE_SRC is its checkout, and CAPSULE_BIN its controller.
version: 1
manifests: [{helm: $(ENV_CAPSULE_SRC)/charts/capsule, namespace: capsule-system, set: {manager.options.administrators: [{kind: User, name: kubechurn-admin}]}}]
processes: [{name: manager, workload: capsule-controller-manager, command: [$(ENV_CAPSULE_BIN)], metrics: "http://127.0.0.1:8080/metrics"}]
tenant:
  setup:
    - apply: {apiVersion: capsule.clastix.io/v1beta2, kind: Tenant, metadata: {name: oil}, spec: {owners: [{kind: User, name: alice}]}}
      expect: {object: {apiVersion: capsule.clastix.io/v1beta2, kind: Tenant, metadata: {name: oil}, status: {state: Active}}}
  join: {labels: {capsule.clastix.io/tenant: oil}}
  leave: {patch: {apiVersion: v1, kind: Namespace, metadata: {name: $(NAMESPACE), labels: {capsule.clastix.io/tenant: null}, ownerReferences: null}}}
  probes:
    - name: owner-binding
      apply: []
      expect: {object: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {name: admin}, subjects: [{name: alice}]}}
      goneAfter: [leave]
      restoredAfter: [delete]
    - name: replicate
      apply:
        - apiVersion: capsule.clastix.io/v1beta2
          kind: GlobalTenantResource
          metadata: {name: $(NAME)}
          spec: {resources: [{rawItems: [{apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)}, data: {text: $(VALUE)}}]}]}
      expect: {object: {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)}, data: {text: $(VALUE)}}}
      goneAfter: [delete]
      changes:
        - name: rename-item
          patch: {spec: {resources: [{rawItems: [{apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)-new}, data: {text: $(VALUE)}}]}]}}
          expect: {object: {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)-new}}}
    - name: volume
      apply: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: $(NAME)}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
      expect: {object: {apiVersion: v1, kind: PersistentVolume, metadata: {labels: {capsule.clastix.io/tenant: oil}}, spec: {claimRef: {namespace: $(NAMESPACE), name: $(NAME)}}}}
