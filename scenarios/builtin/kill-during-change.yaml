version: 1
name: kill-during-change
description: A subject that is killed after any write of a change ends with the same objects.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: killed, each: write, kill: true, times: 1}
  - change: team-a
  - expect: {done: team-a}
