version: 1
name: stranger-with-our-labels
description: An object that another controls stays, whatever its labels.
steps:
  - join: team-a
  - expect: {served: team-a}
  - stranger:
      namespace: team-a
      does: imitate
      steps:
        - restart: all
        - expect: {served: team-a}
        - leave: team-a
        - expect: {released: team-a}
