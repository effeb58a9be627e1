# The reference controller with a process and an account for each component.
version: 1
name: reference-split
crds: [crds]
manifests: [rbac.yaml]
processes:
  - name: router
    command:
      - kubechurn
      - controller
      - --components=router
      - --router-listen=127.0.0.1:$(PORT_ROUTER)
      - --executor-url=http://127.0.0.1:$(PORT_EXECUTOR)
      - --admin-listen=127.0.0.1:$(PORT_ROUTER_ADMIN)
      - --sync-deadline=2s
      - --sweep-interval=2s
    serviceAccount: fission-system/router
    ready: http://127.0.0.1:$(PORT_ROUTER_ADMIN)/readyz
    pprof: http://127.0.0.1:$(PORT_ROUTER_ADMIN)
    metrics: http://127.0.0.1:$(PORT_ROUTER_ADMIN)/metrics
  - name: executor
    command:
      - kubechurn
      - controller
      - --components=executor
      - --executor-listen=127.0.0.1:$(PORT_EXECUTOR)
      - --reaper-interval=250ms
      - --cold-start-wait=25ms
      - --admin-listen=127.0.0.1:$(PORT_EXECUTOR_ADMIN)
      - --sync-deadline=2s
      - --sweep-interval=2s
    serviceAccount: fission-system/executor
    ready: http://127.0.0.1:$(PORT_EXECUTOR_ADMIN)/readyz
    pprof: http://127.0.0.1:$(PORT_EXECUTOR_ADMIN)
    metrics: http://127.0.0.1:$(PORT_EXECUTOR_ADMIN)/metrics
  - name: buildermgr
    command:
      - kubechurn
      - controller
      - --components=buildermgr
      - --admin-listen=127.0.0.1:$(PORT_BUILDERMGR_ADMIN)
      - --sync-deadline=2s
      - --sweep-interval=2s
    serviceAccount: fission-system/buildermgr
    ready: http://127.0.0.1:$(PORT_BUILDERMGR_ADMIN)/readyz
    pprof: http://127.0.0.1:$(PORT_BUILDERMGR_ADMIN)
    metrics: http://127.0.0.1:$(PORT_BUILDERMGR_ADMIN)/metrics
  - name: pod-stub # Stands in for the function runtimes and builders.
    helper: true
    command: [kubechurn, controller, "--pod-stub=127.0.0.1:$(PORT_PODS)"]
    ready: http://127.0.0.1:$(PORT_PODS)/
podHandler: http://127.0.0.1:$(PORT_PODS)
tenant:
  join:
    labels: {fission.io/managed: "true"}
  probes:
    - name: route # The router alone: it knows the route, whose function does not exist.
      apply:
        - {apiVersion: fission.io/v1, kind: HTTPTrigger, metadata: {name: "$(NAME)"}, spec: {path: "/$(NAME)", function: "$(NAME)"}}
      expect:
        http: {url: "http://127.0.0.1:$(PORT_ROUTER)/$(NAMESPACE)/$(NAME)", status: 503}
      goneAfter: [leave, delete]
    - name: newdeploy
      apply:
        - {apiVersion: fission.io/v1, kind: Environment, metadata: {name: "$(NAME)"}, spec: {image: "example.com/$(VALUE)"}}
        - {apiVersion: fission.io/v1, kind: Function, metadata: {name: "$(NAME)"}, spec: {executor: newdeploy, environment: "$(NAME)"}}
        - {apiVersion: fission.io/v1, kind: HTTPTrigger, metadata: {name: "$(NAME)"}, spec: {path: "/$(NAME)", function: "$(NAME)"}}
      expect:
        http: {url: "http://127.0.0.1:$(PORT_ROUTER)/$(NAMESPACE)/$(NAME)", status: 200, body: "image=example.com/$(VALUE) function=$(NAME)"}
      goneAfter: [leave, delete]
    - name: poolmgr
      apply:
        - {apiVersion: fission.io/v1, kind: Environment, metadata: {name: "$(NAME)"}, spec: {image: "example.com/$(VALUE)", poolSize: 1}}
        - {apiVersion: fission.io/v1, kind: Function, metadata: {name: "$(NAME)"}, spec: {executor: poolmgr, environment: "$(NAME)"}}
        - {apiVersion: fission.io/v1, kind: HTTPTrigger, metadata: {name: "$(NAME)"}, spec: {path: "/$(NAME)", function: "$(NAME)"}}
      expect:
        http: {url: "http://127.0.0.1:$(PORT_ROUTER)/$(NAMESPACE)/$(NAME)", status: 200, body: "image=example.com/$(VALUE) function=$(NAME)"}
      goneAfter: [leave, delete]
    - name: container
      apply:
        - {apiVersion: fission.io/v1, kind: Function, metadata: {name: "$(NAME)"}, spec: {executor: container, image: "example.com/$(VALUE)"}}
        - {apiVersion: fission.io/v1, kind: HTTPTrigger, metadata: {name: "$(NAME)"}, spec: {path: "/$(NAME)", function: "$(NAME)"}}
      expect:
        http: {url: "http://127.0.0.1:$(PORT_ROUTER)/$(NAMESPACE)/$(NAME)", status: 200, body: "image=example.com/$(VALUE)"}
      goneAfter: [leave, delete]
    - name: builder
      apply:
        - {apiVersion: fission.io/v1, kind: Environment, metadata: {name: "$(NAME)"}, spec: {image: example.com/runtime, builderImage: "example.com/$(VALUE)"}}
      expect:
        object:
          apiVersion: apps/v1
          kind: Deployment
          metadata:
            labels: {fission.io/role: builder}
            annotations: {fission.io/owner: "$(NAME)"}
          spec: {template: {spec: {containers: [{image: "example.com/$(VALUE)"}]}}}
      goneAfter: [delete]
      restoredAfter: [delete, edit]
    - name: package
      apply:
        - {apiVersion: fission.io/v1, kind: Environment, metadata: {name: "$(NAME)"}, spec: {image: example.com/runtime, builderImage: example.com/builder}}
        - {apiVersion: fission.io/v1, kind: Package, metadata: {name: "$(NAME)"}, spec: {environment: "$(NAME)", source: hello}}
      expect:
        object: {apiVersion: fission.io/v1, kind: Package, metadata: {name: "$(NAME)"}, status: {buildStatus: succeeded}}
timeouts: {served: 20s, released: 5s, quiet: 200ms}
