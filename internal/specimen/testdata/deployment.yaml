apiVersion: v1
kind: ServiceAccount
metadata: {name: manager, namespace: specimen-pod}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: specimen-pod}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: manager, namespace: specimen-pod}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: manager, namespace: specimen-pod}
spec:
  selector: {matchLabels: {app: specimen}}
  template:
    metadata: {labels: {app: specimen}}
    spec:
      serviceAccountName: manager
      containers:
        - name: manager
          image: specimen
          args: ["--listen=127.0.0.1:8080", "--webhook=127.0.0.1:9443", --certificates=/etc/specimen/certificates]
          ports: [{name: webhook, containerPort: 9443}]
          readinessProbe: {httpGet: {path: /readyz, port: 8080}}
          volumeMounts: [{name: certificates, mountPath: /etc/specimen/certificates}]
      volumes: [{name: certificates, secret: {secretName: serving}}]
---
apiVersion: v1
kind: Service
metadata: {name: webhook, namespace: specimen-pod}
spec: {selector: {app: specimen}, ports: [{port: 443, targetPort: webhook}]}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: serving, namespace: specimen-pod}
spec: {secretName: serving, dnsNames: [webhook.specimen-pod.svc]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: specimen, annotations: {cert-manager.io/inject-ca-from: specimen-pod/serving}}
webhooks:
  - name: inputs.example.com
    <<: &hook {admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {name: webhook, namespace: specimen-pod}}}
    objectSelector: {matchLabels: {echo: input}}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, DELETE]}]
  - name: namespaces.example.com
    <<: *hook
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [DELETE]}]
