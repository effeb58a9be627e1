version: 1
name: undo-while-down
description: A change that is taken back while the subject is down ends as it does in calm.
slow: true
steps:
  - join: team-a
  - expect: {served: team-a}
  - change: team-a
  - expect: {done: team-a}
  - stop: all
  - undo: team-a
  - start: all
  - expect: {done: team-a}
