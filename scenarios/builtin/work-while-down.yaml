version: 1
name: work-while-down
description: Work and a tenant that come while the subject is down are served when it is back.
steps:
  - join: team-a
  - expect: {served: team-a}
  - stop: all
  - work: team-a
  - join: team-b
  - work: team-b
  - start: all
  - expect: {done: [team-a, team-b]}
