version: 1
name: staged-work-outage
description: Work that was there before the join is done although the first lists fail.
steps:
  - create: team-a
  - work: team-a
  - fault: {name: outage, match: {namespace: team-a, verbs: [list, watch]}, status: 500, for: 3s}
  - join: team-a
  - expect: {done: team-a}
