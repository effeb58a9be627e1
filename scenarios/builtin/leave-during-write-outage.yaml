version: 1
name: leave-during-write-outage
description: Clean-up that fails after a leave is tried again.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: outage, match: {verbs: [delete, deletecollection, update, patch]}, each: write, status: 500, for: 1s}
  - leave: team-a
  - expect: {released: team-a}
