version: 1
name: delete-during-write-outage
description: Clean-up that fails after a deletion is tried again.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: outage, match: {verbs: [delete, deletecollection, update, patch]}, each: write, status: 500, for: 1s}
  - delete: team-a
  - expect: {released: team-a}
