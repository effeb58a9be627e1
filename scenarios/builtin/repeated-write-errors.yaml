version: 1
name: repeated-write-errors
description: Failed writes of any kind leave no goroutine or descriptor behind.
steps:
  - join: team-a
  - expect: {served: team-a}
  - repeat:
      times: 8
      steps:
        - fault: {name: error, each: write, together: true, status: 500, times: 1}
        - expect: {served: team-a}
        - heal: error
