version: 1
name: name-owned-by-stranger
description: An object that another controls stays, although it has a result's name.
steps:
  - join: team-a
  - expect: {served: team-a}
  - stranger:
      namespace: team-a
      does: occupy
      steps:
        - withdraw: team-a
        - expect: {kept: team-a, for: 2s}
