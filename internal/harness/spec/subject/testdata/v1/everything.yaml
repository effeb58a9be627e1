# Frozen: every later release must read this file with the same meaning. Add files; do not edit this one.
version: 1
name: echo
exclusive: true
crds: [crds]
manifests: [rbac/account.yaml]
processes:
  - name: manager
    command: [./bin/manager, --kubeconfig=$(KUBECONFIG), "--listen=127.0.0.1:$(PORT_HTTP)"]
    env: {CACHE: $(TMPDIR)/cache}
    serviceAccount: echo-system/manager
    ready: http://127.0.0.1:$(PORT_HTTP)/readyz
    pprof: http://127.0.0.1:$(PORT_HTTP)
    metrics: {url: "https://127.0.0.1:$(PORT_TLS)/metrics", token: $(TOKEN), insecure: true}
  - {name: stub, command: [./bin/stub], ready: none}
tenant:
  join:
    labels: {example.com/tenant: "true"}
    apply: [{apiVersion: example.com/v1, kind: Tenant, metadata: {name: $(NAMESPACE)}}]
  leave:
    labels: [example.com/tenant]
    delete: [{apiVersion: example.com/v1, kind: Lease, metadata: {name: $(NAMESPACE)}}]
  probes:
    - name: route
      apply: [{apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)}}]
      expect:
        http: {url: "http://127.0.0.1:$(PORT_HTTP)/$(NAMESPACE)/$(NAME)", status: 202, body: ok, goneStatus: 410}
      goneAfter: [leave, delete]
    - name: reload
      apply: []
      poke: [{apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)}, data: {v: $(NONCE)}}]
      expect:
        object: {apiVersion: apps/v1, kind: Deployment}
        changed: metadata.generation
timeouts: {ready: 1s, served: 2s, released: 3s, quiet: 4s}
waive:
  - {check: metric-leak, reason: tracked upstream, process: manager, scenario: churn, match: ^echo_}
