version: 1
name: repeated-lost-reads
description: Gets and lists whose answer is lost leave no goroutine or descriptor behind.
slow: true
steps:
  - join: team-a
  - expect: {served: team-a}
  - repeat:
      times: 6
      steps:
        - fault: {name: lost, each: read, together: true, loseResponse: true, times: 1}
        - expect: {served: team-a}
        - heal: lost
