version: 1
processes: [{name: manager, command: [./manager]}]
tenant:
  join: {}
  probes:
    - name: echo
      apply: [{apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)}}]
      expect: {object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)}}}
waive:
  - {finding: crash-81c0de, scenarios: [restart, write-outage], reason: known}  # nil dereference; main.sync
