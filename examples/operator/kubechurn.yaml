version: 1
name: echo-operator
manifests: [rbac.yaml]
processes:
  - name: manager
    command:
      - ./bin/operator
      - --health-address=127.0.0.1:$(PORT_HEALTH)
      - --metrics-address=127.0.0.1:$(PORT_METRICS)
      - --pprof-address=127.0.0.1:$(PORT_PPROF)
    env:
      PLANTED_BUG: $(ENV_PLANTED_BUG:-0)
    serviceAccount: echo-system/manager
    ready: http://127.0.0.1:$(PORT_HEALTH)/readyz
    metrics: http://127.0.0.1:$(PORT_METRICS)/metrics
    pprof: http://127.0.0.1:$(PORT_PPROF)
tenant:
  join: {labels: {example.com/tenant: "true"}}
  probes:
    - name: echo
      apply:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME), labels: {echo: input}}}
      expect:
        object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)-echo}}
      goneAfter: [delete]
