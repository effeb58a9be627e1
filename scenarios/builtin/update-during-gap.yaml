version: 1
name: update-during-gap
description: A change that only a relist reveals is carried out.
steps:
  - join: team-a
  - expect: {served: team-a}
  - gap:
      match: {verbs: [list, watch]}
      steps:
        - update: team-a
  - expect: {done: team-a}
