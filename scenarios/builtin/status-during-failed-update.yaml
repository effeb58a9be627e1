version: 1
name: status-during-failed-update
description: An input does not say that an update is done while its result cannot be written.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: denied, match: {verbs: [create, update, patch]}, each: write, status: 403}
  - update: team-a
  - expect: {fired: denied, for: 1s}
  - expect: {truthful: team-a}
  - heal: denied
  - expect: {done: team-a}
