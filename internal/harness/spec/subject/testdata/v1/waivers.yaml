version: 1
tenant:
  join: {}
  probes:
    - {name: echo, expect: {object: {apiVersion: v1, kind: Secret, metadata: {name: echo}}}}
    - {name: copy, expect: {object: {apiVersion: v1, kind: Secret, metadata: {name: copy}}}}
    - {name: route, expect: {http: {url: "http://127.0.0.1:$(PORT_HTTP)/$(NAMESPACE)"}}}
waive:
  - {finding: goroutine-leak-3fa9c1, reason: tracked upstream}
  - {check: stale-output, probe: echo, reason: kept on purpose}
  - {check: stale-output, probe: copy, reason: also kept}
