# Tells kubechurn how to run your controller. Deal with each line marked TODO and delete it, then:
#   kubechurn validate kubechurn.yaml
#   kubechurn run
# Paths are relative to this file.
version: 1
name: greeter

# What is applied before the controller starts: files, folders, {kustomize: PATH} and {helm: PATH, values: [FILE]}.
manifests: [{kustomize: config/default}]

processes:
  - name: manager
    # It runs as a Pod of this workload, with its arguments, environment, volumes, account, readiness probe and webhooks.
    workload: greeter-system/greeter-controller-manager
    # Build it with: go build -o bin/manager ./cmd
    command: [./bin/manager, '--pprof-bind-address=127.0.0.1:6060']
    # replicas: 2
    # Both are optional. With pprof, smaller goroutine and memory leaks show. Without metrics, metric leaks are not checked.
    pprof: http://127.0.0.1:6060
    metrics: http://127.0.0.1:8080/metrics

tenant:
  join: {labels: {example.com/tenant: "true"}}

  # A probe is a piece of work for a tenant, and how to see it done. $(NAME) is fresh for each use.
  probes:
    - name: greeting
      apply: [{apiVersion: greeter.example.com/v1, kind: Greeting, metadata: {name: $(NAME)}, spec: {recipient: $(VALUE)}}]
      expect: {object: {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)-card}, data: {text: 'Hello, $(VALUE)'}}}
      goneAfter: [delete]
      restoredAfter: [delete, edit]

# A shorter wait shows a failure sooner, but client-go can back off for a minute.
# timeouts: {served: 30s}

# To keep a known bug from failing the run, use: kubechurn waive kubechurn-out
