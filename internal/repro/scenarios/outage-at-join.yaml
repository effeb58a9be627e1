version: 1
name: outage-at-join
description: A tenant that joins during an outage longer than the sync deadline is served afterwards.
steps:
  - fault: {name: outage, match: {namespace: team-a, verbs: [list, watch]}, status: 500}
  - join: team-a
  - expect: {fired: outage, for: 3s}
  - heal: outage
  - expect: {served: team-a, within: 8s}
