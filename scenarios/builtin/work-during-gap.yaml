version: 1
name: work-during-gap
description: Work that only a relist reveals is done.
steps:
  - join: team-a
  - expect: {served: team-a}
  - gap:
      match: {verbs: [list, watch]}
      steps:
        - work: team-a
  - expect: {served: team-a}
