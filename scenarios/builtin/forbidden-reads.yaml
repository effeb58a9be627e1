version: 1
name: forbidden-reads
description: Reads that stay forbidden are retried with back-off, and succeed in the end.
steps:
  - fault: {name: denied, match: {namespace: team-a, verbs: [list, watch]}, status: 403}
  - join: team-a
  - expect: {fired: denied, for: 4s}
  - heal: denied
  - expect: {served: team-a}
