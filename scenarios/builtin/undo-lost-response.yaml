version: 1
name: undo-lost-response
description: A change is taken back in the same way although the answer to any write is lost.
slow: true
steps:
  - join: team-a
  - expect: {served: team-a}
  - change: team-a
  - expect: {done: team-a}
  - fault: {name: lost, each: write, loseResponse: true, times: 1}
  - undo: team-a
  - expect: {done: team-a}
