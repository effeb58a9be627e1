version: 1
name: outage-cluster-wide
description: A subject that starts while cluster-wide reads are failing serves once they recover.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: outage, match: {clusterWide: true, verbs: [list, watch]}, status: 500, for: 1s}
  - restart: all
  - join: team-b
  - expect: {served: [team-a, team-b]}
