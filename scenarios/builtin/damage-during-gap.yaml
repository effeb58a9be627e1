version: 1
name: damage-during-gap
description: Damage that only a relist reveals is repaired.
steps:
  - join: team-a
  - expect: {served: team-a}
  - gap:
      match: {verbs: [list, watch]}
      steps:
        - damage: team-a
  - expect: {done: team-a}
  - gap:
      match: {verbs: [list, watch]}
      steps:
        - damage: team-a
  - expect: {done: team-a}
