version: 1
name: update-conflict
description: A change whose write meets a conflict is carried out.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: conflict, each: write, conflict: true, times: 2}
  - update: team-a
  - expect: {done: team-a}
