version: 1
name: damage-during-outage
description: A result that is damaged while writes fail is restored once they succeed.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: outage, match: {verbs: [create, update, patch]}, status: 500, for: 1s}
  - damage: team-a
  - expect: {done: team-a}
  - heal: outage
  - fault: {name: outage, match: {verbs: [create, update, patch]}, status: 500, for: 1s}
  - damage: team-a
  - expect: {done: team-a}
  - heal: outage
