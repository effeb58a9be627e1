version: 1
name: watches-stall
description: Events that arrive late and all at once are handled.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: silence, match: {verbs: [watch]}, watch: stall}
  - work: team-a
  - join: team-b
  - heal: silence
  - expect: {served: [team-a, team-b]}
