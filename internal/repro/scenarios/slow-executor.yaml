version: 1
name: slow-executor
description: The router learns of a tenant while an executor still waits for its cache.
subject: reference
steps:
  - fault: {name: held, match: {namespace: team-a, resource: services, verbs: [list, watch]}, hang: true}
  - join: team-a
  - expect: {fired: held}
  - expect: {served: team-a, probes: [route], within: 5s}
  - heal: held
  - expect: {served: team-a}
