version: 1
name: echo
processes:
  - {name: manager, command: [python3, echo.py]}
  - name: sidecar
    command: [./sidecar, "127.0.0.1:$(PORT_ADMIN)"]
    ready: http://127.0.0.1:$(PORT_ADMIN)/metrics
    pprof: http://127.0.0.1:$(PORT_ADMIN)
    metrics: http://127.0.0.1:$(PORT_ADMIN)/metrics
tenant:
  join: {labels: {example.com/tenant: "true"}}
  probes:
    - name: echo
      apply:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME), labels: {echo: input}}}
      expect:
        object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)-echo}}
      goneAfter: [delete]
timeouts: {served: 3s, released: 2s, quiet: 200ms}
waive:
  - {finding: expectation-3b3189, reason: not fixed yet}
