version: 1
name: short-pages
description: Lists are read to their last page.
steps:
  - join: team-a
  - expect: {served: team-a}
  - stop: all
  - join: [team-b, team-c]
  - work: [team-a, team-b, team-c]
  - work: [team-a, team-b, team-c]
  - fault: {name: pages, pageSize: 1}
  - start: all
  - expect: {done: [team-a, team-b, team-c]}
