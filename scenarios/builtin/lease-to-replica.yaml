version: 1
name: lease-to-replica
description: A leader whose Lease has passed to a replica writes no more.
steps:
  - join: team-a
  - expect: {served: team-a}
  - depose:
      process: all
      to: replica
      steps:
        - join: team-b
        - work: [team-a, team-b]
        - expect: {kept: team-a, for: 2s}
  - expect: {done: [team-a, team-b]}
