version: 1
name: status-during-write-outage
description: An input does not say that it is ready while its result cannot be written.
steps:
  - join: team-a
  - fault: {name: denied, match: {verbs: [create, update, patch]}, each: write, status: 403}
  - work: team-a
  - expect: {fired: denied, for: 1s}
  - expect: {truthful: team-a}
  - heal: denied
  - expect: {done: team-a}
