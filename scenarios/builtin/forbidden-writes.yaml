version: 1
name: forbidden-writes
description: Writes that stay forbidden are retried with back-off, and succeed in the end.
steps:
  - fault: {name: denied, match: {namespace: team-a, verbs: [create, update, patch]}, status: 403}
  - join: team-a
  - work: team-a
  - expect: {fired: denied, for: 4s}
  - heal: denied
  - expect: {served: team-a}
