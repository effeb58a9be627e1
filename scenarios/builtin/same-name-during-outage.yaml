version: 1
name: same-name-during-outage
description: Work of one name in two tenants is retried for both.
steps:
  - join: [team-a, team-b]
  - expect: {served: [team-a, team-b]}
  - fault: {name: outage, match: {verbs: [create, update, patch]}, status: 500, for: 1s}
  - namesake: [team-a, team-b]
  - expect: {done: [team-a, team-b]}
