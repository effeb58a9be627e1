version: 1
name: watches-end
description: Watches that the server ends are resumed, and do not multiply.
steps:
  - join: team-a
  - expect: {served: team-a}
  - repeat:
      times: 2
      steps:
        - fault: {name: ended, match: {verbs: [watch]}, watch: end}
        - expect: {served: team-a}
  - join: team-b
  - expect: {served: [team-a, team-b]}
