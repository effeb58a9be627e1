apiVersion: v1
kind: ServiceAccount
metadata: {name: manager, namespace: specimen-site}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: specimen-site}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: manager, namespace: specimen-site}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: manager, namespace: specimen-site}
spec:
  replicas: 1
  selector: {matchLabels: {app: specimen}}
  template:
    metadata: {labels: {app: specimen}}
    spec:
      serviceAccountName: manager
      containers:
        - name: manager
          image: specimen
          args: ["--listen=127.0.0.1:8080", "--health=127.0.0.1:8081"]
          readinessProbe: {httpGet: {path: /readyz, port: 8081}}
