version: 1
name: slow-lists-cluster-wide
description: A subject starts although each cluster-wide list takes seconds.
steps:
  - join: team-a
  - fault: {name: slow, match: {clusterWide: true, verbs: [list]}, delay: 2500ms}
  - restart: all
  - expect: {fired: slow}
  - join: team-b
  - expect: {served: [team-a, team-b]}
