version: 1
name: leave-in-mid-sync
description: Tenants that leave while their first list is held leave nothing behind.
steps:
  - repeat:
      times: 8
      steps:
        - fault: {name: held, match: {namespace: team-a, verbs: [list]}, hang: true}
        - join: team-a
        - expect: {fired: held}
        - leave: team-a
        - expect: {released: team-a}
        - heal: held
  - join: team-a
  - expect: {served: team-a}
