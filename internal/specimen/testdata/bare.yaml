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
timeouts: {served: 20s, released: 5s, quiet: 200ms}
