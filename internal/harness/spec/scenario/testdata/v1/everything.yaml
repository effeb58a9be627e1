# Frozen: every later release must read this file with the same meaning. Add files; do not edit this one.
version: 1
name: everything
description: Uses every key of version 1, café included.
http1: true
slow: true
subject: echo
steps:
  - create: a
  - join: [a, b]
  - work: a
  - expect: {served: [a, b], probes: [echo], within: 1m, for: 500ms}
  - apply: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: a}, data: {dir: $(TMPDIR)}}]
  - expect: {object: {apiVersion: apps/v1, kind: Deployment, metadata: {namespace: a}, spec: {replicas: 2}}}
  - remove: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: a}}]
  - expect: {absent: {apiVersion: v1, kind: Secret, metadata: {name: c, namespace: a}}}
  - expect: {http: {url: "http://127.0.0.1:$(PORT_HTTP)/a", status: 503, body: later, goneStatus: 404}}
  - fault:
      name: busy
      match: {process: manager, namespace: a, resource: deployments.apps/status, verbs: [update, patch]}
      status: 429
      retryAfter: 1s
      after: 1
      times: 2
  - expect: {fired: busy}
  - fault: {name: slow, match: {clusterWide: true}, delay: 2s, for: 5s}
  - fault: {name: stuck, hang: true}
  - heal: stuck
  - fault: {name: lost, loseResponse: true}
  - fault: {name: killed, kill: true}
  - fault: {name: expired, watch: expire}
  - gap: {match: {resource: namespaces}, steps: [{leave: b}]}
  - restart: all
  - repeat: {times: 3, steps: [{join: t-$(CYCLE)}]}
  - parallel: [[{delete: a}, {expect: {released: a}}], [{delete: {namespace: [b, t-3], hold: 5s}}]]
