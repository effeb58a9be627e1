version: 1
name: kube-controller-manager
processes:
  - name: manager
    command:
      - kube-controller-manager
      - --controllers=serviceaccount-controller,root-ca-certificate-publisher-controller
      - --leader-elect=false
      # It ignores the KUBECONFIG variable.
      - --kubeconfig=$(KUBECONFIG)
      # It serves over TLS only, and has the API server check each caller's token.
      - --bind-address=127.0.0.1
      - --secure-port=$(PORT_HTTPS)
      - --authentication-kubeconfig=$(KUBECONFIG)
      - --authorization-kubeconfig=$(KUBECONFIG)
      - --authentication-skip-lookup
    ready: {url: "https://127.0.0.1:$(PORT_HTTPS)/healthz", token: $(TOKEN), insecure: true}
    pprof: {url: "https://127.0.0.1:$(PORT_HTTPS)", token: $(TOKEN), insecure: true}
tenant:
  join: {} # Every namespace is a tenant, and its existence is all the work there is.
  probes:
    - name: service-account
      apply: []
      expect:
        object: {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
    - name: root-ca
      apply: []
      expect:
        object: {apiVersion: v1, kind: ConfigMap, metadata: {name: kube-root-ca.crt}}
