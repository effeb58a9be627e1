version: 1
name: readd-during-outage
description: A tenant that returns while the API is failing is served once it recovers.
steps:
  - join: team-a
  - expect: {served: team-a}
  - leave: team-a
  - expect: {released: team-a}
  - fault: {name: outage, match: {namespace: team-a, verbs: [list, watch]}, status: 500, for: 3s}
  - join: team-a
  - expect: {served: team-a}
