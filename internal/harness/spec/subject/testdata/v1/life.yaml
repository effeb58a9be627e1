version: 1
tenant:
  join: {}
  probes:
    - name: echo
      apply: [{apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)}, data: {text: $(VALUE)}}]
      expect:
        object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)-echo, annotations: {text: $(VALUE)}}}
      restoredAfter: [delete, edit]
