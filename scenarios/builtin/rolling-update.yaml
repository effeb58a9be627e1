version: 1
name: rolling-update
description: Work that is given during a rollout of the subject is done, and done once.
steps:
  - join: team-a
  - expect: {served: team-a}
  # Slow writes let both copies decide to make something before either has made it.
  - fault: {name: slow, match: {verbs: [create, update, patch]}, delay: 400ms}
  - rollout:
      process: all
      steps:
        - join: team-b
        - work: team-b
        - expect: {kept: team-a, for: 5s}
  - heal: slow
  - expect: {done: [team-a, team-b]}
