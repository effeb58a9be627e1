version: 1
name: leave-while-down
description: A tenant that leaves while the subject is down is released when it is back.
steps:
  - join: team-a
  - expect: {served: team-a}
  - stop: all
  - leave: team-a
  - start: all
  - expect: {released: team-a}
