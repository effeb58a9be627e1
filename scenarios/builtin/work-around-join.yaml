version: 1
name: work-around-join
description: Work is done whether it came before the join, right after it or later.
steps:
  - create: team-a
  - work: team-a
  - join: team-a
  - work: team-a
  - expect: {served: team-a}
