version: 1
name: changes-while-down
description: Changes that are made while the subject is down end as they do one by one.
steps:
  - join: team-a
  - expect: {served: team-a}
  - stop: all
  - change: {namespace: team-a, together: true}
  - start: all
  - expect: {done: team-a}
