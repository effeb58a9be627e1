version: 1
name: specimen
processes:
  - name: manager
    command: [specimen, "--listen=127.0.0.1:$(PORT_HTTP)"]
    ready: http://127.0.0.1:$(PORT_HTTP)/readyz
    pprof: http://127.0.0.1:$(PORT_HTTP)
tenant:
  join: {labels: {example.com/tenant: "true"}}
  probes:
    - name: copy
      apply:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME), labels: {echo: source}}, data: {text: $(VALUE)}}
      expect:
        object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME), labels: {text: $(VALUE)}}}
      goneAfter: [leave, delete]
      restoredAfter: [delete, edit]
timeouts: {served: 20s, released: 5s, quiet: 200ms}
