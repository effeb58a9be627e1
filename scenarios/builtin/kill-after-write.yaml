version: 1
name: kill-after-write
description: A subject that is killed after any of its writes ends with the same objects.
steps:
  - fault: {name: killed, each: write, kill: true, times: 1}
  - join: team-a
  - expect: {served: team-a}
