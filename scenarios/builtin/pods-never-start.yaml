version: 1
name: pods-never-start
description: Work whose Pods do not start is done once they do.
steps:
  - join: team-a
  - pods: {namespace: team-a, become: pending}
  - work: team-a
  - expect: {kept: team-a, for: 2s}
  - pods: {namespace: team-a, become: healthy}
  - expect: {done: team-a}
