version: 1
name: watches-reset
description: Watches that are cut off are resumed.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: cut, match: {verbs: [watch]}, watch: reset}
  - join: team-b
  - expect: {served: [team-a, team-b]}
