version: 1
name: lease-to-rival
description: A leader whose Lease has passed to a rival writes no more.
steps:
  - join: team-a
  - expect: {served: team-a}
  - depose:
      process: all
      to: rival
      steps:
        - join: team-b
        - work: [team-a, team-b]
        - expect: {kept: team-a, for: 2s}
  - expect: {done: [team-a, team-b]}
