# Frozen: every later release must read this file with the same meaning. Add files; do not edit this one.
version: 1
crds:
  - crds
  - {path: optional, optional: true}
manifests:
  - {helm: chart, release: blue, namespace: blue-system, values: [chart/ci.yaml]}
processes:
  - name: manager
    workload: blue-system/blue-manager
    container: manager
    command: [./bin/manager]
    args: [--new]
    env: {MODE: new}
    previous:
      command: [./bin/manager-1.4]
      args: [--legacy]
      env: {LEGACY: "true"}
      manifests: [previous]
tenant:
  join: {}
  probes:
    - {name: route, expect: {http: "http://127.0.0.1:$(PORT_HTTP)/$(NAMESPACE)"}}
