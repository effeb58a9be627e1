version: 1
name: quick-readd
description: A tenant that returns before its removal has finished is served.
steps:
  - join: team-a
  - expect: {served: team-a}
  - repeat:
      times: 3
      steps:
        - leave: team-a
        - join: team-a
  - expect: {served: team-a}
