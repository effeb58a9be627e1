version: 1
name: old-input-after-withdraw
description: An input that is being deleted, in the view of one resource alone, does not destroy its successor's data.
steps:
  - join: team-a
  - namesake: team-a
  - expect: {done: team-a}
  - rewind:
      process: all
      each: watch
      steps:
        - withdraw: team-a
        - expect: {done: team-a}
        - namesake: team-a
        - expect: {done: team-a}
  - expect: {kept: team-a}
