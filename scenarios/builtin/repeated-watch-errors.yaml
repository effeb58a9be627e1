version: 1
name: repeated-watch-errors
description: Watches that fail again and again leave no goroutine, thread or descriptor behind.
http1: true
steps:
  - join: team-a
  # A watch that fails within a second makes client-go back off, which would only slow this down.
  - expect: {served: team-a, for: 1s}
  - repeat:
      times: 6
      steps:
        - fault: {name: cut, match: {verbs: [watch]}, watch: reset}
        - expect: {served: team-a, for: 1s}
