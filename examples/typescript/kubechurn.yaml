version: 1
name: echo-typescript
processes:
  - name: controller
    command: [node, dist/main.js]
    env:
      PLANTED_BUG: $(ENV_PLANTED_BUG:-0)
tenant:
  join: {labels: {example.com/tenant: "true"}}
  probes:
    - name: echo
      apply:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME), labels: {echo: input}}, data: {word: hello}}
      expect:
        object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)-echo}, data: {word: aGVsbG8=}}
      goneAfter: [delete]
