version: 1
name: kill-during-cleanup
description: A subject that is killed in the middle of a clean-up finishes it.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: killed, match: {verbs: [delete, deletecollection, update, patch]}, each: write, kill: true, times: 1}
  - leave: team-a
  - expect: {released: team-a}
