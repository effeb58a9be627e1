apiVersion: v1
kind: ServiceAccount
metadata: {name: manager, namespace: echo-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: echo-operator}
rules:
  - {apiGroups: [""], resources: [namespaces, configmaps], verbs: [list, watch]}
  - {apiGroups: [""], resources: [secrets], verbs: [list, watch, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: echo-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: echo-operator}
subjects:
  - {kind: ServiceAccount, name: manager, namespace: echo-system}
