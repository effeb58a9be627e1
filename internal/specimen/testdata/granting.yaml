version: 1
name: specimen
processes:
  - {name: manager, command: [specimen]}
tenant:
  join: {labels: {example.com/tenant: "true"}}
  probes:
    - name: echo
      apply:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME), labels: {echo: input}}, data: {text: $(VALUE)}}
      expect:
        object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)-echo, labels: {text: $(VALUE)}}}
      goneAfter: [delete]
    - name: grant
      expect:
        object: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $(NAMESPACE)}}
      goneAfter: [leave]
timeouts: {served: 20s, released: 5s, quiet: 200ms}
