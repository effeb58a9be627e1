version: 1
name: withdraw-during-gap
description: A result follows an input whose deletion only a relist reveals.
steps:
  - join: team-a
  - expect: {served: team-a}
  - gap:
      match: {verbs: [list, watch]}
      steps:
        - withdraw: team-a
  - expect: {done: team-a}
