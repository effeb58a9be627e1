version: 1
name: repeated-write-errors
description: Failed writes leave no goroutine or descriptor behind.
steps:
  - join: team-a
  - expect: {served: team-a}
  - repeat:
      times: 8
      steps:
        - fault: {name: error, match: {namespace: team-a, verbs: [create, update, patch]}, status: 500, times: 1}
        - expect: {served: team-a}
        - heal: error
