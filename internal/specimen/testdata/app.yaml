version: 1
name: specimen-app
crds: [apps.yaml]
processes:
  - {name: manager, command: [specimen, "--listen=127.0.0.1:$(PORT_HTTP)"], pprof: "http://127.0.0.1:$(PORT_HTTP)"}
tenant:
  join: {}
  probes:
    - name: app
      apply: [{apiVersion: specimen.example.com/v1, kind: App, metadata: {name: $(NAME)}, spec: {text: $(VALUE), size: 1, settings: {colour: red}}}]
      expect: {object: {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)}, data: {text: $(VALUE)}}}
      goneAfter: [delete]
      changes:
        - name: grow
          patch: {spec: {size: 3}}
          expect: {object: {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)}, data: {size: "3"}}}
        - name: rename
          patch: {spec: {size: 2, settings: {colour: null, shade: red}, args: [--shaded]}}
          expect: {object: {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)}, data: {size: "2", shade: red}}}
timeouts: {served: 20s, released: 5s, quiet: 200ms}
