version: 1
name: rolling-update
description: Work that is given during a rollout of the subject is done, and done once.
steps:
  - join: team-a
  - expect: {served: team-a}
  - rollout:
      process: all
      steps:
        - join: team-b
        - work: [team-a, team-b]
        - expect: {kept: team-a, for: 2s}
  - expect: {done: [team-a, team-b]}
