version: 1
name: work-races-leave
description: Work that arrives as a tenant leaves neither keeps it alive nor is lost when it returns.
steps:
  - join: team-a
  - expect: {served: team-a}
  - work: team-a
  - leave: team-a
  - expect: {released: team-a}
  - join: team-a
  - expect: {served: team-a}
