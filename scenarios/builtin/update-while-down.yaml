version: 1
name: update-while-down
description: A change that is made while the subject is down is carried out when it is back.
steps:
  - join: team-a
  - expect: {served: team-a}
  - stop: all
  - update: team-a
  - start: all
  - expect: {done: team-a}
