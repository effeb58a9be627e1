version: 1
name: old-view-after-withdraw
description: A view in which an input is being deleted does not destroy its successor's result.
steps:
  - join: team-a
  - namesake: team-a
  - expect: {done: team-a}
  - rewind:
      process: all
      steps:
        - withdraw: team-a
        - expect: {done: team-a}
        - namesake: team-a
        - expect: {done: team-a}
  - expect: {kept: team-a}
