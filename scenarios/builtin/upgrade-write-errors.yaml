version: 1
name: upgrade-write-errors
description: An upgrade in which a write fails ends as one in which none does.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: outage, match: {verbs: [create, update, patch, delete, deletecollection]}, each: write, status: 500, times: 1}
  - upgrade: {}
  - expect: {kept: team-a, for: 2s}
  - expect: {done: team-a}
