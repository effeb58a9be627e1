version: 1
name: pods-evicted
description: Work recovers after its Pods were evicted.
steps:
  - join: team-a
  - expect: {served: team-a}
  - pods: {namespace: team-a, become: evicted}
  - expect: {done: team-a}
