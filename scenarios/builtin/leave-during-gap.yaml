version: 1
name: leave-during-gap
description: A leave that only a relist reveals releases the tenant.
steps:
  - join: team-a
  - expect: {served: team-a}
  - gap:
      match: {clusterWide: true}
      steps:
        - leave: team-a
  - expect: {released: team-a}
