version: 1
name: same-name-during-gap
description: Work of one name that a relist reveals in two tenants is done for both, as is its successor.
steps:
  - join: [team-a, team-b]
  - expect: {served: [team-a, team-b]}
  - gap:
      match: {verbs: [list, watch]}
      steps:
        - namesake: [team-a, team-b]
  - expect: {done: [team-a, team-b]}
  - gap:
      match: {verbs: [list, watch]}
      steps:
        - withdraw: team-a
        - namesake: team-a
  - expect: {done: [team-a, team-b]}
