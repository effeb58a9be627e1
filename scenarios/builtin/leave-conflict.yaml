version: 1
name: leave-conflict
description: Clean-up whose write meets a conflict is finished.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: conflict, each: write, conflict: true, times: 2}
  - leave: team-a
  - expect: {released: team-a}
  - delete: team-a
