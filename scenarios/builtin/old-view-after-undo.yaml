version: 1
name: old-view-after-undo
description: A view from the middle of a change does not destroy what its undoing brought back.
steps:
  - join: team-a
  - expect: {served: team-a}
  - rewind:
      process: all
      steps:
        - change: team-a
        - expect: {done: team-a}
        - undo: team-a
        - expect: {done: team-a}
  - expect: {done: team-a}
