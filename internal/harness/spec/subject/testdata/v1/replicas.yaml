version: 1
processes:
  - name: manager
    replicas: 2
    command: [./manager, --id=manager-$(REPLICA), --cert-dir=$(CERT_DIR), "--listen=:$(PORT_HTTP)"]
    ready: http://127.0.0.1:$(PORT_HTTP)/readyz
  - {name: gateway, helper: true, command: [./gateway, "--listen=:$(PORT_FRONT)", "--to=:$(PORT_HTTP)"]}
tenant:
  join: {}
  probes:
    - name: front
      expect: {http: {url: "http://127.0.0.1:$(PORT_FRONT)/$(NAMESPACE)"}}
