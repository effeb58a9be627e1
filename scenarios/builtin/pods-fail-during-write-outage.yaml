version: 1
name: pods-fail-during-write-outage
description: A write that answers the failure of a Pod or a Job is tried again.
steps:
  - join: team-a
  - expect: {served: team-a}
  - pods: {namespace: team-a, become: pending}
  - work: team-a
  - expect: {kept: team-a, for: 1s}
  - fault: {name: outage, match: {verbs: [create, update, patch, delete, deletecollection]}, each: write, status: 500, times: 1}
  - pods: {namespace: team-a, become: crashing}
  - pods: {namespace: team-a, become: evicted}
  - pods: {namespace: team-a, become: healthy}
  - expect: {done: team-a}
