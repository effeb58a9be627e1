version: 1
name: change-undone
description: A change that is taken back leads to no crash and no loop.
steps:
  - join: team-a
  - expect: {served: team-a}
  - change: team-a
  - expect: {done: team-a}
  - undo: team-a
  - expect: {done: team-a}
  - expect: {kept: team-a, for: 2s}
