version: 1
name: work-conflict
description: Work whose write meets a conflict is done.
steps:
  - fault: {name: conflict, each: write, conflict: true, times: 2}
  - join: team-a
  - expect: {served: team-a}
