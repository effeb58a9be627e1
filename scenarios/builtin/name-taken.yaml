version: 1
name: name-taken
description: Work whose result's name is taken is done once that name is free.
steps:
  - join: team-a
  - expect: {served: team-a}
  - stranger:
      namespace: team-a
      does: precede
      steps:
        - expect: {kept: team-a, for: 2s}
  - expect: {done: team-a}
