version: 1
name: pods-never-start
description: Work whose new Pods do not start is done once they do.
steps:
  - join: team-a
  - expect: {served: team-a}
  - pods: {namespace: team-a, become: pending}
  - pods: {namespace: team-a, become: evicted}
  - work: team-a
  - expect: {kept: team-a, for: 3s}
  - pods: {namespace: team-a, become: healthy}
  - expect: {done: team-a}
