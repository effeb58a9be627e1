# Each component has a role and an account of its own. The account "controller" runs all three in one process.
apiVersion: v1
kind: Namespace
metadata: {name: fission-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: controller, namespace: fission-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: executor, namespace: fission-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: buildermgr, namespace: fission-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: router, namespace: fission-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fission-executor}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  - {apiGroups: [fission.io], resources: [environments, functions], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch, create, update, delete]}
  - {apiGroups: [""], resources: [services], verbs: [list, watch, create, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fission-executor}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fission-executor}
subjects:
  - {kind: ServiceAccount, name: executor, namespace: fission-system}
  - {kind: ServiceAccount, name: controller, namespace: fission-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fission-buildermgr}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  - {apiGroups: [fission.io], resources: [environments, packages], verbs: [list, watch]}
  - {apiGroups: [fission.io], resources: [packages/status], verbs: [update]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch, create, update, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fission-buildermgr}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fission-buildermgr}
subjects:
  - {kind: ServiceAccount, name: buildermgr, namespace: fission-system}
  - {kind: ServiceAccount, name: controller, namespace: fission-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fission-router}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  - {apiGroups: [fission.io], resources: [functions, httptriggers], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fission-router}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fission-router}
subjects:
  - {kind: ServiceAccount, name: router, namespace: fission-system}
  - {kind: ServiceAccount, name: controller, namespace: fission-system}
