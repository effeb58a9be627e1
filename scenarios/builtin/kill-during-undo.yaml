version: 1
name: kill-during-undo
description: A subject that is killed while it takes a change back ends with the same objects.
slow: true
steps:
  - join: team-a
  - expect: {served: team-a}
  - change: team-a
  - expect: {done: team-a}
  - fault: {name: killed, each: write, kill: true, times: 1}
  - undo: team-a
  - expect: {done: team-a}
