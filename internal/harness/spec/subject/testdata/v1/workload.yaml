# Frozen: every later release must read this file with the same meaning. Add files; do not edit this one.
version: 1
manifests:
  - {path: rbac}
  - {kustomize: overlay}
  - {helm: chart, release: blue, namespace: blue-system, values: [chart/ci.yaml], set: {log.level: debug}}
processes:
  - name: manager
    workload: blue-system/blue-manager
    container: manager
    command: [./bin/manager]
    ports: {ROUTER: 8888}
    metrics: http://127.0.0.1:8080/metrics
  - {name: proxy, workload: blue-manager, command: [./bin/proxy], args: [], serviceAccount: other/account}
  - {name: old-timer, pod: true, command: [./bin/old-timer]}
tenant:
  join: {}
  probes:
    - {name: route, expect: {http: "http://127.0.0.1:$(PORT_ROUTER)/$(NAMESPACE)"}}
