version: 1
name: forbidden-reads-cluster-wide
description: Cluster-wide reads that stay forbidden are retried with back-off, and succeed in the end.
steps:
  - join: team-a
  - fault: {name: denied, match: {clusterWide: true, verbs: [list, watch]}, status: 403}
  - restart: all
  - expect: {fired: denied, for: 4s}
  - heal: denied
  - expect: {served: team-a}
