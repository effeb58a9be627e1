version: 1
name: write-outage
description: Work that is given while writes fail is done once they succeed.
steps:
  - fault: {name: outage, match: {namespace: team-a, verbs: [create, update, patch]}, status: 503, for: 1s}
  - join: team-a
  - expect: {served: team-a}
