version: 1
name: specimen-pod
manifests: [deployment.yaml]
processes:
  - name: manager
    workload: specimen-pod/manager
    command: [specimen]
    ports: {HTTP: 8080}
    pprof: http://127.0.0.1:8080
    metrics: http://127.0.0.1:$(PORT_HTTP)/metrics
tenant:
  join: {labels: {example.com/tenant: "true"}}
  probes:
    - name: echo
      apply:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME), labels: {echo: input}}, data: {text: $(VALUE)}}
      expect:
        object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)-echo, labels: {text: $(VALUE)}}}
      goneAfter: [delete]
      restoredAfter: [delete, edit]
    - name: route
      apply:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME), labels: {echo: input}}}
      expect:
        http: {url: "http://127.0.0.1:$(PORT_HTTP)/t/$(NAMESPACE)/$(NAME)", status: 200}
      goneAfter: [leave, delete]
timeouts: {served: 20s, released: 5s, quiet: 200ms}
