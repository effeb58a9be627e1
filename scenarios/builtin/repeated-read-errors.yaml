version: 1
name: repeated-read-errors
description: Failed gets and lists of any kind leave no goroutine or descriptor behind.
steps:
  - join: team-a
  - expect: {served: team-a}
  - repeat:
      times: 6
      steps:
        - fault: {name: error, each: read, together: true, status: 500, times: 1}
        - expect: {served: team-a}
        - heal: error
