version: 1
name: pods-crash
description: Work recovers after its Pods have crashed, or its Job has failed.
steps:
  - join: team-a
  - expect: {served: team-a}
  - pods: {namespace: team-a, become: crashing}
  - work: team-a
  - expect: {kept: team-a, for: 2s}
  - pods: {namespace: team-a, become: healthy}
  - expect: {done: team-a}
