# fission/fission in dynamic tenancy. FISSION_SRC is its checkout, and FISSION its binary. The stub stands in for a function.
version: 1
crds: [$(ENV_FISSION_SRC)/crds/v1]
manifests: [{helm: $(ENV_FISSION_SRC)/charts/fission-all, release: fission, namespace: fission, set: {tenancy.mode: dynamic, analytics: false, pprof.enabled: true}}]
processes:
  - {name: stub, helper: true, command: [$(ENV_FISSION), --stubPort=$(PORT_STUB)], ready: "http://127.0.0.1:$(PORT_STUB)/"}
  - {name: tenant, workload: tenantcontroller, command: [$(ENV_FISSION)], pprof: &pprof "http://127.0.0.1:6060"}
  - {name: executor, workload: executor, command: [$(ENV_FISSION)], pprof: *pprof, metrics: &metrics "http://127.0.0.1:8080/metrics"}
  - {name: buildermgr, workload: buildermgr, command: [$(ENV_FISSION)], pprof: *pprof, metrics: *metrics}
  - name: router
    workload: router
    command: [$(ENV_FISSION)]
    args: [--routerPort=8888, --routerInternalPort=8889, "--executorUrl=http://127.0.0.1:$(PORT_STUB)"]
    ports: {ROUTER: 8888}
    pprof: *pprof
    metrics: *metrics
tenant:
  join: {labels: {fission.io/enabled: "true"}}
  leave: {labels: [fission.io/enabled], delete: [{apiVersion: fission.io/v1, kind: FissionTenant, metadata: {name: $(NAMESPACE)}}]}
  probes:
    - name: pool
      apply: [&environment {apiVersion: fission.io/v1, kind: Environment, metadata: {name: $(NAME)}, spec: {version: 3, poolsize: 1, runtime: {image: env}}}]
      expect: {object: {apiVersion: apps/v1, kind: Deployment, metadata: {labels: {executorType: poolmgr, environmentName: $(NAME)}}}}
      goneAfter: [delete]
    - name: builder
      apply: [{<<: *environment, spec: {version: 3, poolsize: 0, runtime: {image: env}, builder: {image: builder}}}]
      expect: {object: {apiVersion: apps/v1, kind: Deployment, metadata: {labels: {owner: buildermgr, envName: $(NAME)}}}}
      goneAfter: [delete]
    - name: route
      apply:
        - *environment
        - apiVersion: fission.io/v1
          kind: Function
          metadata: {name: $(NAME)}
          spec:
            environment: {name: $(NAME), namespace: $(NAMESPACE)}
            package: {packageref: {name: none, namespace: $(NAMESPACE)}}
            InvokeStrategy: {StrategyType: execution, ExecutionStrategy: {ExecutorType: poolmgr}}
        - apiVersion: fission.io/v1
          kind: HTTPTrigger
          metadata: {name: $(NAME)}
          spec: {relativeurl: /$(NAMESPACE)/$(NAME), methods: [GET], functionref: {type: name, name: $(NAME)}}
      expect: {http: {url: "http://127.0.0.1:$(PORT_ROUTER)/$(NAMESPACE)/$(NAME)", body: function=$(NAMESPACE)/$(NAME)}}
      goneAfter: [leave, delete]
