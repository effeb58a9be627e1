version: 1
name: changes-during-gap
description: Changes that only a relist reveals, all at once, end as they do one by one.
steps:
  - join: team-a
  - expect: {served: team-a}
  - gap:
      match: {verbs: [list, watch]}
      steps:
        - change: {namespace: team-a, together: true}
  - expect: {done: team-a}
