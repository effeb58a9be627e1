version: 1
name: same-name-while-down
description: Work of one name that a start finds in two tenants is done for both, as is its successor.
steps:
  - join: [team-a, team-b]
  - stop: all
  - namesake: [team-a, team-b]
  - start: all
  - expect: {done: [team-a, team-b]}
  - stop: all
  - withdraw: team-a
  - namesake: team-a
  - start: all
  - expect: {done: [team-a, team-b]}
