# Tells kubechurn how to run your controller. Deal with each line marked TODO and delete it, then:
#   kubechurn validate kubechurn.yaml
#   kubechurn run --subject kubechurn.yaml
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
  # TODO: say what makes a namespace a tenant. {} means that every namespace is one. Otherwise, for example:
  #   join: {labels: {example.com/tenant: "true"}}
  #   join: {apply: [{apiVersion: example.com/v1, kind: Tenant, metadata: {name: $(NAMESPACE)}}]}
  join: {}

  # A probe is a piece of work for a tenant, and how to see it done. $(NAME) is fresh for each use.
  probes:
    # To have this probe written for you, run: kubechurn init --sample FILE
    - name: greeting
      apply:
        - {apiVersion: greeter.example.com/v1, kind: Greeting, metadata: {name: $(NAME)}, spec: {recipient: world}}
      # TODO: describe something that only your controller makes. The object needs at least these fields.
      expect:
        object: {apiVersion: greeter.example.com/v1, kind: Greeting, metadata: {name: $(NAME)}, status: {conditions: [{status: "True"}]}}
      # When the result must vanish: once the tenant leaves, once the input is deleted.
      # goneAfter: [leave, delete]
      # Put $(VALUE) into the input and the result to have updates tested, and say what damage is repaired.
      # restoredAfter: [delete, edit]

# A shorter wait shows a failure sooner, but client-go can back off for a minute.
# timeouts: {served: 30s}

# Known violations are still shown, but do not fail the run.
# waive: [{check: metric-leak, reason: tracked upstream}]
