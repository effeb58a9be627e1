version: 1
name: specimen-site
crds: [sites.yaml, {path: monitors.yaml, optional: true}]
manifests: [site-deployment.yaml]
processes:
  - name: manager
    workload: specimen-site/manager
    command: [specimen]
    pprof: http://127.0.0.1:8080
    previous: {args: ["--listen=127.0.0.1:8080", "--health=127.0.0.1:8081", --previous]}
tenant:
  join: {}
  probes:
    - name: site
      apply:
        - {apiVersion: specimen.example.com/v1, kind: Theme, metadata: {name: $(NAME)}}
        - {apiVersion: specimen.example.com/v1, kind: Site, metadata: {name: $(NAME)}, spec: {theme: $(NAME), text: $(VALUE)}}
      expect:
        - object: {apiVersion: specimen.example.com/v1, kind: Site, metadata: {name: $(NAME)}, status: {conditions: [{type: Ready, status: "True"}]}}
        - object: {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)}, data: {text: $(VALUE)}}
        - object: {apiVersion: v1, kind: ServiceAccount, metadata: {name: $(NAME)}}
        - object: {apiVersion: v1, kind: Pod, metadata: {name: $(NAME)}, status: {phase: Running}}
        - object: {apiVersion: monitoring.example.com/v1, kind: Monitor, metadata: {name: $(NAME)}}
      goneAfter: [delete]
timeouts: {served: 20s, released: 5s, quiet: 200ms}
