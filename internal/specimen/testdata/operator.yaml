version: 1
name: specimen-operator
crds: [databases.yaml]
processes:
  - {name: manager, pod: true, command: [specimen], pprof: "http://127.0.0.1:8080"}
tenant:
  join: {}
  probes:
    - name: database
      apply: [{apiVersion: specimen.example.com/v1, kind: Database, metadata: {name: $(NAME)}, spec: {text: $(VALUE)}}]
      expect:
        - object: {apiVersion: specimen.example.com/v1, kind: Database, metadata: {name: $(NAME)}}
          that: object.status.conditions.exists(c, c.type == "Ready" && c.status == "True")
        - object: {apiVersion: v1, kind: Service, metadata: {name: $(NAME), labels: {text: $(VALUE)}}}
        - object: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-$(NAME)-0}, status: {phase: Bound}}
      goneAfter: [delete]
timeouts: {served: 20s, released: 5s, quiet: 200ms}
