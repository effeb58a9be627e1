apiVersion: v1
kind: ServiceAccount
metadata: {name: manager, namespace: specimen-system}
---
# Reading priorityclasses is left out on purpose.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: specimen}
rules:
  - {apiGroups: [""], resources: [namespaces, configmaps], verbs: [list, watch]}
  - {apiGroups: [""], resources: [secrets], verbs: [list, watch, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: specimen}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: specimen}
subjects:
  - {kind: ServiceAccount, name: manager, namespace: specimen-system}
