# Frozen: every later release must read this file with the same meaning. Add files; do not edit this one.
version: 1
processes:
  - {name: backend, helper: true, command: [./bin/stub], ready: none}
  - {name: manager, command: [./bin/manager]}
tenant:
  join: {}
  probes:
    - {name: account, apply: [], expect: {object: {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}}}
