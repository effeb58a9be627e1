version: 1
name: same-name
description: Work of one name in two tenants is two pieces, and removing one of them or its tenant leaves the other.
steps:
  - join: [team-a, team-b]
  - namesake: [team-a, team-b]
  - expect: {done: [team-a, team-b]}
  - expect: {kept: [team-a, team-b], for: 2s}
  - withdraw: team-a
  - expect: {done: team-a}
  - expect: {kept: team-b, for: 1s}
  - namesake: team-a
  - expect: {done: team-a}
  - delete: team-a
  - expect: {released: team-a}
  - expect: {kept: team-b, for: 1s}
