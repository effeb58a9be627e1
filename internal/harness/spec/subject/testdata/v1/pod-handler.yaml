version: 1
processes:
  - {name: manager, command: [./bin/manager]}
  - {name: stub, helper: true, command: [./bin/stub, "--port=$(PORT_PODS)"], ready: "http://127.0.0.1:$(PORT_PODS)/"}
podHandler: http://127.0.0.1:$(PORT_PODS)
tenant:
  join: {}
  probes:
    - {name: site, expect: {object: {apiVersion: apps/v1, kind: Deployment, metadata: {name: site}}}}
